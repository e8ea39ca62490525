// Tells ink from paper: first roughly, which is enough to measure the text by, and then closely.
#pragma once

#include <span>
#include <utility>

#include "ocr/image/image.h"

namespace glyphd::reader {

struct Binarised {
  Image ink;                   // 1 bit a pixel, set for ink
  Picture grey;                // Dark on light. Empty for a page of only two shades
  bool shows_through = false;  // Most marks are faint and blurred, and were left out
};

// From 1 or 8 bits, whether the text is dark on light or light on dark, by one threshold for each square of 64 pixels.
// The ink is what a page's digest is made of. Libraries keep those, so it stays the same in every release.
Binarised Binarise(Image page);

// The print, and the marks that are nowhere dark enough for that, both enlarged so many `times`. It cuts part of the
// way from the paper around each place to the ink there. `letters` are some that show how dark the print is.
std::pair<Image, Image> ThresholdLocally(const Picture& grey, double text_size, std::span<const Box> letters,
                                         int times);

}  // namespace glyphd::reader
