#include "client/read/picture.h"

#include <png.h>

#include <algorithm>

#include "client/read/refuse.h"

namespace glyphd {

Picture CellsPicture(const Record& record) {
  Picture picture{8, 8, std::vector<std::uint8_t>(kCells)};
  for (std::size_t cell = 0; cell < kCells; ++cell) picture.pixels[cell] = 255 - 17 * record.Level(cell);
  return picture;
}

Picture ShrinkToCrop(Picture picture, int longest_side) {
  const int factor = (std::max(picture.width, picture.height) + longest_side - 1) / longest_side;
  if (factor <= 1) return picture;
  Picture crop{
      (picture.width + factor - 1) / factor, (picture.height + factor - 1) / factor, {}, picture.shrunk * factor};
  std::vector<int> ink(static_cast<std::size_t>(crop.width) * crop.height);
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      ink[y / factor * crop.width + x / factor] += 255 - picture.pixels[y * picture.width + x];
    }
  }
  for (const int sum : ink) crop.pixels.push_back(255 - sum / (factor * factor));
  return crop;
}

std::string ToPng(const Picture& picture) {
  if (picture.pixels.empty()) return ToPng({1, 1, {255}});
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width),
                  .height = static_cast<png_uint_32>(picture.height),
                  .format = PNG_FORMAT_GRAY};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.pixels.data(), 0, nullptr) == 0) {
    RefuseInput("cannot write a PNG: {}", image.message);
  }
  return bytes.substr(0, size);
}

}  // namespace glyphd
