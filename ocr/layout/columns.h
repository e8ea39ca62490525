// Splits a page's text into columns, and the headings and notes that span them.
#pragma once

#include <span>
#include <vector>

#include "ocr/layout/layout.h"
#include "ocr/layout/words.h"

namespace glyphd::reader {

struct PageColumn {
  double slope = 0;           // How far its lines fall for each pixel to the right
  std::vector<Piece> pieces;  // From the left
  double text_size = 0;
  RegionType type = RegionType::kBody;
};

struct PageColumns {
  std::vector<PageColumn> columns;  // In reading order
  bool doubtful = false;            // Spaces line up as a gutter would, but in too few lines to be sure
};

PageColumns FindColumns(PageColumn page, const Words& words, std::span<const Box> rules);

}  // namespace glyphd::reader
