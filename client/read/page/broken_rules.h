// Upright rules that are dotted, dashed, or worn into pieces.
#pragma once

#include <vector>

#include "client/read/page/layout.h"

namespace glyphd {

// Takes their parts out of `pieces`, which run from the top, and returns their boxes.
std::vector<Rect> TakeBrokenRules(std::vector<Piece>& pieces, double text_size);

}  // namespace glyphd
