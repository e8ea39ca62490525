// Letters that are holes in the ink: those with an outline, and light ones on a dark band.
#pragma once

#include "ocr/layout/components.h"

namespace glyphd::reader {

// In `ink`, which `components` were made of, puts those letters in place of what surrounds them. False if there are
// none.
bool FillOutlines(const Components& components, Pix& ink);

}  // namespace glyphd::reader
