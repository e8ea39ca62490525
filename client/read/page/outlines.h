// Letters that are holes in the ink: those with an outline, and light ones on a dark band.
#pragma once

#include "client/read/page/components.h"

namespace glyphd {

// In `ink`, which `components` were made of, puts those letters in place of what surrounds them. False if there are
// none.
bool FillOutlines(const Components& components, Pix& ink);

}  // namespace glyphd
