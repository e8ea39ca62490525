#include "client/demo/press.h"

#include <leptonica/allheaders.h>

#include <cmath>
#include <fstream>

#include "ocr/base/refuse.h"

namespace glyphd::demo {
namespace {

constexpr int kBlur = 3;  // In pixels of the master, each way

reader::FontGlyph Blurred(const reader::FontGlyph& sharp) {
  const reader::Picture& from = sharp.picture;
  reader::FontGlyph blurred{
      {from.width + 2 * kBlur, from.height + 2 * kBlur}, sharp.left - kBlur, sharp.top + kBlur, sharp.advance};
  for (int y = 0; y < blurred.picture.height; ++y) {
    for (int x = 0; x < blurred.picture.width; ++x) {
      int ink = 0;
      for (int v = std::max(y - 2 * kBlur, 0); v <= std::min(y, from.height - 1); ++v) {
        for (int u = std::max(x - 2 * kBlur, 0); u <= std::min(x, from.width - 1); ++u) {
          ink += 255 - from.pixels[v * from.width + u];
        }
      }
      blurred.picture.pixels.push_back(255 - ink / ((2 * kBlur + 1) * (2 * kBlur + 1)));
    }
  }
  return blurred;
}

}  // namespace

void Press::Print(std::filesystem::path path, std::size_t glyphs) {
  const double em = Between(36, 54);
  const double scale = em / kMasterEm;
  const double slope = Between(-0.015, 0.015);
  const auto width = static_cast<int>(48 * em);
  const auto height = static_cast<int>(72 * em);
  const reader::Image page = reader::OwnImage(pixCreate(width, height, 1));
  std::string text;
  double x = 3 * em;
  double y = 4 * em;
  while (glyphs > 0) {
    const std::string word = prose_.NextWord().substr(0, glyphs);
    glyphs -= word.size();
    if (x + 0.6 * em * static_cast<double>(word.size()) > width - 3 * em) {
      x = 3 * em;
      y += 1.3 * em;
      text.back() = '\n';
    }
    text += word + ' ';
    for (const char character : word) {
      const reader::FontGlyph& master = Master(character);
      Strike(master, x, y + slope * x + Between(-0.5, 0.5), scale, *page);
      x += master.advance * scale;
    }
    x += Between(0.3, 0.45) * em;
  }
  for (int speck = 0; speck < 400; ++speck) {
    const auto side = static_cast<int>(Between(1, 3));
    const auto left = static_cast<int>(Between(0, width));
    pixRasterop(page.get(), left, static_cast<int>(Between(0, height)), side, side, PIX_SET, nullptr, 0, 0);
  }
  if (pixWrite(path.c_str(), page.get(), IFF_TIFF_G4) != 0) RefuseInput("cannot write {}", path.string());
  text.back() = '\n';
  if (!(std::ofstream(path.replace_extension(".gt.txt")) << text << std::flush))
    RefuseInput("cannot write {}", path.string());
}

const reader::FontGlyph& Press::Master(char character) {
  if (!masters_.contains(character)) {
    const std::optional<reader::FontGlyph> glyph = font_.Draw(character);
    if (!glyph) RefuseInput("the font has no {}", character);
    masters_[character] = Blurred(*glyph);
  }
  return masters_[character];
}

void Press::Strike(const reader::FontGlyph& master, double x, double y, double scale, Pix& page) {
  const reader::Picture& picture = master.picture;
  const double left = x + master.left * scale;
  const double top = y - master.top * scale;
  const double inking = Between(105, 165);
  const int bottom = std::min(static_cast<int>(top + picture.height * scale), pixGetHeight(&page) - 1);
  const int right = std::min(static_cast<int>(left + picture.width * scale), pixGetWidth(&page) - 1);
  for (int row = static_cast<int>(std::ceil(top)); row <= bottom; ++row) {
    const int v = std::min(static_cast<int>((row - top) / scale), picture.height - 1);
    for (int column = static_cast<int>(std::ceil(left)); column <= right; ++column) {
      const int grey =
          picture.pixels[v * picture.width + std::min(static_cast<int>((column - left) / scale), picture.width - 1)];
      if (grey == 255 || grey + Between(-70, 70) >= inking) continue;
      SET_DATA_BIT(pixGetData(&page) + row * pixGetWpl(&page), column);
    }
  }
}

double Press::Between(double low, double high) {
  return low + (high - low) * static_cast<double>(random_()) / static_cast<double>(std::mt19937::max());
}

}  // namespace glyphd::demo
