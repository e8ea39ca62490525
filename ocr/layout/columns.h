// Splits a page's text into columns, the headings that span them, and marginal notes.
#pragma once

#include <span>
#include <vector>

#include "ocr/layout/layout.h"

namespace glyphd::reader {

struct PageColumn {
  std::vector<Piece> pieces;  // From the left
  double slope = 0;           // How far its lines fall for each pixel to the right
  double text_size = 0;
  RegionType type = RegionType::kBody;
};

struct PageColumns {
  std::vector<PageColumn> columns;  // The body's are in reading order
  bool doubtful = false;            // Spaces line up as a gutter would, but in too few lines to be sure
};

// With its own slope and text size, where it has enough letters to show them, and else those of `whole`.
PageColumn ColumnOf(std::vector<Piece> pieces, const PageColumn& whole, const Components& components);

PageColumns FindColumns(PageColumn page, const Components& components, std::span<const Box> rules);

}  // namespace glyphd::reader
