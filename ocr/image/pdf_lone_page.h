// A page in a small PDF of its own. So Poppler never sees the user's file or its name, and the cost of a page does not
// grow with their number. Runs within WithQpdf.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ocr/image/pdf_grid.h"

namespace glyphd::reader {

struct LonePage {
  std::string pdf;  // Of the grid's size and turns
  PdfGrid grid;
  std::optional<std::size_t> first_text;  // As in PageContent
  int turns_left = 0;                     // Clockwise, from the grid to the page as it is shown
  bool grey = false;                      // It has no colour, but for its annotations
  // Where it shows one image, just as that is stored, and nothing else:
  bool plain_bits = false;        // The image is black and white
  int plain_colours = 0;          // Or it is a JPEG of this many
  std::uint64_t image_width = 0;  // Of the largest
  std::uint64_t image_height = 0;
  std::vector<std::string> jpegs;
  std::string damage;

  [[nodiscard]] std::uint64_t Pixels() const { return std::max(grid.width * grid.height, image_width * image_height); }
};

// With `hidden_by`, it is without the text that RemoveText takes out.
LonePage IsolatePage(QPDF& document, int number, std::optional<std::size_t> hidden_by);

}  // namespace glyphd::reader
