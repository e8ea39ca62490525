// Leptonica's images, owned.
#pragma once

#include <memory>

#include "ocr/image/picture.h"

struct Pix;

namespace glyphd::reader {

struct ImageDeleter {
  void operator()(Pix* image) const;
};
using Image = std::unique_ptr<Pix, ImageDeleter>;

// In pixels an inch; zero where the file does not say.
struct Resolution {
  double x = 0;
  double y = 0;
};

// Takes what a Leptonica function returned. Throws Error (kLimit) for null, which is how it reports a lack of memory.
Image OwnImage(Pix* image);

// From an image of 1 or 8 bits, without a palette.
Picture ToPicture(Pix& image);

// An image of 8 bits.
Image ToImage(const Picture& picture);

}  // namespace glyphd::reader
