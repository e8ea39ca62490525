// Finds the lines of text among a page's components.
#pragma once

#include <span>
#include <vector>

#include "client/read/page/layout.h"

namespace glyphd {

struct PageColumn {
  double slope = 0;                       // How far its lines fall for each pixel to the right
  std::vector<std::vector<Piece>> lines;  // From the top; each from the left
};

// Columns, or the pages of a spread, from the left. A mark that is near no line is left out.
std::vector<PageColumn> FindLines(std::vector<Piece> pieces, double text_size);

// The slope, within about 6 degrees, at which the boxes' bottom edges line up best.
double FindSlope(std::span<const Piece> pieces, double text_size);

}  // namespace glyphd
