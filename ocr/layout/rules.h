// Rules that touch something: underlines through letters, and frames and tables whose rules meet.
#pragma once

#include <vector>

#include "ocr/layout/components.h"

namespace glyphd::reader {

struct LiftedRules {
  std::vector<Box> boxes;
  bool hide_letters = false;  // Letters end within an underline, so their lowest parts had to be guessed
};

// Erases them from `ink`, which `components` were made of, and leaves the letters.
LiftedRules LiftRules(const Components& components, double text_size, Pix& ink);

}  // namespace glyphd::reader
