// Upright rules that are dotted, dashed, or worn into pieces.
#pragma once

#include <vector>

#include "ocr/layout/layout.h"

namespace glyphd::reader {

// Takes their parts out of `pieces`, which run from the top, and returns their boxes.
std::vector<Box> TakeBrokenRules(std::vector<Piece>& pieces, double text_size);

}  // namespace glyphd::reader
