// Tells ink from paper.
#pragma once

#include "ocr/image/image.h"

namespace glyphd::reader {

// What became of the marks of a page, if most of them are faint.
enum class Faintness : std::uint8_t { kNone, kRead, kLeftOut };

struct Binarised {
  Image ink;            // 1 bit a pixel, set for ink
  int pale_places = 0;  // Squares of 64 pixels with marks that may be print, but are too pale beside the rest to be ink
  Faintness faintness = Faintness::kNone;
};

// From 1 or 8 bits, whether the text is dark on light or light on dark.
Binarised Binarise(Image page);

}  // namespace glyphd::reader
