// Which way up a page is, as far as shapes can tell.
#pragma once

#include "ocr/layout/layout.h"
#include "ocr/layout/words.h"

namespace glyphd::reader {

// Letters stand closer together along a line than lines do. `across` are the words of `components`.
bool LinesRunDown(const Components& components, const Words& across);

// Signs that a page is upright, less those that it is upside down, in standard deviations of a fair coin.
struct Uprightness {
  double by_marks = 0;  // Dots and accents are above the letters, and punctuation is at their feet, in most scripts
  double by_stems = 0;  // More letters rise than hang in Latin type, but not in Greek or Irish

  [[nodiscard]] bool LeansDown() const { return 2 * by_marks + by_stems < 0; }
  [[nodiscard]] bool SurelyDown() const { return by_marks < -1.3 && 2 * by_marks + by_stems < -4.8; }
  [[nodiscard]] bool PerhapsDown() const { return by_marks <= 0 && by_marks + by_stems < -3; }
};

Uprightness UprightnessOf(const Layout& layout);

}  // namespace glyphd::reader
