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
  if (pixGetDepth(&image) == 1) return ToPicture(*OwnImage(pixConvert1To8(nullptr, &image, 255, 0)));
  Picture picture{pixGetWidth(&image), pixGetHeight(&image)};
  picture.pixels.reserve(static_cast<std::size_t>(picture.width) * picture.height);
  std::vector<l_uint32> row(pixGetWpl(&image));
  for (std::ptrdiff_t y = 0; y < picture.height; ++y) {
    lineEndianByteSwap(row.data(), pixGetData(&image) + y * std::ssize(row), static_cast<int>(row.size()));
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(row.data());
    picture.pixels.insert(picture.pixels.end(), bytes, bytes + picture.width);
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
