#include "client/read/image/image.h"

#include <leptonica/allheaders.h>

#include "glyphd/error.h"

namespace glyphd {

void ImageDeleter::operator()(Pix* image) const { pixDestroy(&image); }

Image OwnImage(Pix* image) {
  if (image == nullptr) throw Error(ErrorKind::kLimit, "there is not enough memory for the image");
  return Image(image);
}

Picture ToPicture(Pix& image) {
  const Image grey = OwnImage(pixGetDepth(&image) == 1 ? pixConvert1To8(nullptr, &image, 255, 0) : pixClone(&image));
  Picture picture{pixGetWidth(&image), pixGetHeight(&image)};
  picture.pixels.resize(static_cast<std::size_t>(picture.width) * picture.height);
  std::uint8_t* out = picture.pixels.data();
  const l_uint32* row = pixGetData(grey.get());
  for (int y = 0; y < picture.height; ++y, row += pixGetWpl(grey.get())) {
    for (int x = 0; x < picture.width; ++x) *out++ = GET_DATA_BYTE(row, x);
  }
  return picture;
}

}  // namespace glyphd
