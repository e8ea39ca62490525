// Prints synthetic pages: blurred, noisy, unevenly inked, askew and specked, each at a size of its own.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <random>
#include <string>

#include "client/demo/prose.h"
#include "ocr/image/font.h"
#include "ocr/image/image.h"

namespace glyphd::demo {

class Press {
 public:
  explicit Press(const std::filesystem::path& font) : font_(font, kMasterEm) {}

  // Writes a TIFF file of exactly `glyphs` glyphs, 3,000 at most, and its .gt.txt file. Throws Error.
  void Print(std::filesystem::path path, std::size_t glyphs);

 private:
  static constexpr int kMasterEm = 160;

  const reader::FontGlyph& Master(char character);
  // With the pen at (x, y).
  void Strike(const reader::FontGlyph& master, double x, double y, double scale, Pix& page);
  double Between(double low, double high);

  reader::Font font_;
  std::map<char, reader::FontGlyph> masters_;  // Large and blurred
  Prose prose_;
  std::mt19937 random_;
};

}  // namespace glyphd::demo
