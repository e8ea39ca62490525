// The upright strips of paper between columns. Boxes here have the slope taken out.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "client/read/page/components.h"

namespace glyphd {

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
std::optional<Gutter> FindClearGutter(std::span<const Rect> letters, std::span<const Rect> words, double text_size);

// The strip beside which most lines begin, however narrow it is and wherever it ends. The narrower it is, the more
// lines it takes to be sure of it, unless it holds a rule. `letters` run from the left.
GutterSearch FindAlignedGutter(std::span<const Rect> letters, std::span<const Rect> rules, double text_size);

}  // namespace glyphd
