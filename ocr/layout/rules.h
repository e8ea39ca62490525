// Rules, underlines and strokes of a pen.
#pragma once

#include <vector>

#include "ocr/layout/components.h"

namespace glyphd::reader {

// Frees the letters from those that touch them, and the rules of frames and tables from each other, by taking the rules
// out of `ink`, which `components` were made of. Gives their boxes.
std::vector<Box> LiftRules(const Components& components, double text_size, Pix& ink);

// Those that touch nothing, each as its components: one, or many for a rule that is dotted, dashed or worn.
std::vector<std::vector<int>> FindFreeRules(const Components& components, double text_size);

}  // namespace glyphd::reader
