#include "ocr/image/image.h"

#include <leptonica/allheaders.h>

#include <cstring>

#include "glyphd/error.h"

namespace glyphd::reader {

void ImageDeleter::operator()(Pix* image) const { pixDestroy(&image); }

Image OwnImage(Pix* image) {
  if (image == nullptr) throw Error(ErrorKind::kLimit, "there is not enough memory for the image");
  return Image(image);
}

Picture ToPicture(Pix& image) {
  const Image grey =
      OwnImage(pixGetDepth(&image) == 1 ? pixConvert1To8(nullptr, &image, 255, 0) : pixCopy(nullptr, &image));
  pixEndianByteSwap(grey.get());
  Picture picture{pixGetWidth(&image), pixGetHeight(&image)};
  picture.pixels.resize(static_cast<std::size_t>(picture.width) * picture.height);
  for (std::ptrdiff_t y = 0; y < picture.height; ++y) {
    std::memcpy(&picture.pixels[y * picture.width], pixGetData(grey.get()) + y * pixGetWpl(grey.get()), picture.width);
  }
  return picture;
}

Image ToImage(const Picture& picture) {
  Image image = OwnImage(pixCreate(picture.width, picture.height, 8));
  for (std::ptrdiff_t y = 0; y < picture.height; ++y) {
    std::memcpy(pixGetData(image.get()) + y * pixGetWpl(image.get()), &picture.pixels[y * picture.width],
                picture.width);
  }
  pixEndianByteSwap(image.get());
  return image;
}

}  // namespace glyphd::reader
