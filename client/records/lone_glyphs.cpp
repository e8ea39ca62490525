#include <algorithm>

#include "client/records/record_files.h"
#include "glyphd/encoder.h"
#include "ocr/image/picture.h"

namespace glyphd {

bool LightOnDark(std::span<const reader::Picture> sample) {
  double lightness = 0;  // Of the borders, from -1 to 1 for each picture
  for (const reader::Picture& picture : sample) {
    const auto [darkest, lightest] = std::ranges::minmax(picture.pixels);
    if (darkest == lightest) continue;
    double border = 0;
    const auto at = [&](int x, int y) { return picture.pixels[y * picture.width + x]; };
    for (int x = 0; x < picture.width; ++x) border += at(x, 0) + at(x, picture.height - 1);
    for (int y = 0; y < picture.height; ++y) border += at(0, y) + at(picture.width - 1, y);
    border /= 2 * (picture.width + picture.height);
    lightness += (2 * border - darkest - lightest) / (lightest - darkest);
  }
  // Tight crops of bold dark letters have borders that are about half dark.
  return lightness < -0.3 * static_cast<double>(sample.size());
}

void AddLoneGlyph(reader::Picture picture, bool light_on_dark, bool crops, Chunk& chunk) {
  if (light_on_dark) {
    for (std::uint8_t& pixel : picture.pixels) pixel = 255 - pixel;
  }
  chunk.origin = Origin::kImages;
  chunk.records.push_back(Encode({picture.pixels, picture.width, picture.height}));
  if (crops) chunk.crops.push_back(ShrinkToCrop(std::move(picture)));
}

}  // namespace glyphd
