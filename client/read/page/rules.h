// Rules that touch something: underlines through letters, and frames and tables whose rules meet.
#pragma once

#include <vector>

#include "client/read/page/components.h"

namespace glyphd {

struct LiftedRules {
  std::vector<Rect> boxes;
  bool hide_letters = false;  // Letters end within an underline, so their lowest parts had to be guessed
};

// Erases them from `ink`, which `components` were made of, and leaves the letters.
LiftedRules LiftRules(const Components& components, double text_size, Pix& ink);

}  // namespace glyphd
