// Tells ink from paper closely, once the size of the text is known.
#pragma once

#include <span>

#include "ocr/image/image.h"

namespace glyphd::reader {

// Both have 1 bit a pixel.
struct Thresholded {
  Image print;
  Image too_pale;  // Marks that are nowhere dark enough to be print
};

// Cuts part of the way from the paper around each place to the ink there, so it follows shadows and stains, and keeps
// hairlines, pale accents and coloured print. `letters` are some that show how dark the print is. The
// results are enlarged so many `times`.
Thresholded ThresholdLocally(const Picture& grey, double text_size, std::span<const Box> letters, int times);

}  // namespace glyphd::reader
