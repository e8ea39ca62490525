// Rules that touch something: underlines through letters, and frames and tables whose rules meet.
#pragma once

#include <vector>

#include "client/read/page/components.h"

namespace glyphd {

// Erases them from `ink`, which `components` were made of, and leaves the letters. Returns their boxes.
std::vector<Rect> LiftRules(const Components& components, double text_size, Pix& ink);

}  // namespace glyphd
