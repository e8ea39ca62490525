// Leptonica's images, owned.
#pragma once

#include <memory>

#include "client/read/picture.h"

struct Pix;

namespace glyphd {

struct ImageDeleter {
  void operator()(Pix* image) const;
};
using Image = std::unique_ptr<Pix, ImageDeleter>;

// Takes what a Leptonica function returned. Throws Error (kLimit) for null, which is how it reports a lack of memory.
Image OwnImage(Pix* image);

// From an image of 1 or 8 bits, without a palette.
Picture ToPicture(Pix& image);

}  // namespace glyphd
