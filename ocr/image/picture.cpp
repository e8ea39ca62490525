#include "ocr/image/picture.h"

#include <png.h>

#include <algorithm>
#include <memory>

#include "ocr/base/refuse.h"

namespace glyphd::reader {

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

std::string ToPng(const Picture& picture, int greys) {
  if (picture.pixels.empty()) return ToPng({1, 1, {255}});
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width),
                  .height = static_cast<png_uint_32>(picture.height),
                  .format = PNG_FORMAT_GRAY};
  std::vector<std::uint8_t> pixels = picture.pixels;
  std::vector<std::uint8_t> palette;
  if (greys < 256) {
    image.format |= PNG_FORMAT_FLAG_COLORMAP;
    image.colormap_entries = greys;
    for (int grey = 0; grey < greys; ++grey) palette.push_back(255 * grey / (greys - 1));
    for (std::uint8_t& pixel : pixels) pixel = (pixel * (greys - 1) + 127) / 255;
  }
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, palette.data()) == 0) {
    RefuseInput("cannot write a PNG: {}", image.message);
  }
  return bytes.substr(0, size);
}

Picture FromPng(std::string_view bytes, std::uint64_t max_pixels) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&image, png_image_free);
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) != 0) {
    const std::uint64_t pixels = std::uint64_t{image.width} * image.height;
    if (pixels > max_pixels)
      RefuseInput("{} x {} pixels is past the limit of {}", image.width, image.height, max_pixels);
    image.format = PNG_FORMAT_GRAY;
    Picture picture{static_cast<int>(image.width), static_cast<int>(image.height),
                    std::vector<std::uint8_t>(pixels, 255)};
    if (png_image_finish_read(&image, nullptr, picture.pixels.data(), 0, nullptr) != 0) return picture;
  }
  RefuseInput("the PNG is damaged ({})", image.message);
}

}  // namespace glyphd::reader
