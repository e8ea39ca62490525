// PAGE XML, ALTO and hOCR as other programs write them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "glyphd/page.h"

namespace glyphd::reader {

inline constexpr std::size_t kMostTranscriptionBytes = 64 << 20;

struct MarkupPage {
  int number = 0;  // In its document, from 0
  int width = 0;   // In the file's own unit, like the positions below; 0 where it does not say
  int height = 0;
  // In reading order. Lines have no words, and may have no baseline. A region has no lines only if the page has none.
  // hOCR gives no regions.
  std::vector<Region> regions;
  std::string text;  // A line for each line, in that order

  // The regions, in the pixels of an image of the page.
  [[nodiscard]] std::vector<Region> ScaledTo(int image_width, int image_height) const;
};

// At least one page, with rising numbers. Throws Error (kInvalid), without the file's name.
std::vector<MarkupPage> ReadMarkup(const std::filesystem::path& file);

}  // namespace glyphd::reader
