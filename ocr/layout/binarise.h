// Tells ink from paper, by one threshold for each square of 64 pixels. That is enough to measure the text by, and the
// ink is what a page's digest is made of: libraries keep those, so it stays the same in every release.
#pragma once

#include "ocr/image/image.h"

namespace glyphd::reader {

struct Binarised {
  Image ink;                   // 1 bit a pixel, set for ink
  Picture grey;                // Dark on light. Empty for a page of only two shades
  bool shows_through = false;  // Most marks are faint and blurred, and were left out
};

// From 1 or 8 bits, whether the text is dark on light or light on dark.
Binarised Binarise(Image page);

}  // namespace glyphd::reader
