// Rules that touch something: underlines through letters, and frames and tables whose rules meet.
#pragma once

#include <vector>

#include "ocr/layout/components.h"

namespace glyphd::reader {

// Erases them from `ink`, which `components` were made of, and leaves the letters. Gives their boxes.
std::vector<Box> LiftRules(const Components& components, double text_size, Pix& ink);

}  // namespace glyphd::reader
