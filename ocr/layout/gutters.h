// The upright strips of paper between columns. Boxes here have the slope taken out.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ocr/layout/components.h"

namespace glyphd::reader {

struct Gutter {
  int left = 0;  // The text on either side reaches this far
  int right = 0;
  int top = 0;  // What spans it, above and below, reaches this far
  int bottom = 0;
};

struct GutterSearch {
  std::optional<Gutter> gutter;
  bool doubtful = false;
};

// A wide strip that runs the whole way down, and that nothing crosses but specks. `words` are the letters that are
// surely text.
std::optional<Gutter> FindClearGutter(std::span<const Box> letters, std::span<const Box> words, double text_size);

// The strip beside which most lines begin, however narrow it is and wherever it ends. The narrower it is, the more
// lines it takes to be sure of it, unless it holds a rule. `letters` run from the left.
GutterSearch FindAlignedGutter(std::span<const Box> letters, std::span<const Box> rules, double text_size);

}  // namespace glyphd::reader
