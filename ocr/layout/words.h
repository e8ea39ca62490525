// The ink that is surely text, because it stands in rows of shapes like letters. This needs no size to be known.
#pragma once

#include <cstddef>
#include <vector>

#include "ocr/layout/text_size.h"

namespace glyphd::reader {

// Made of strokes, unlike a blot, a dot of a halftone or a wisp of dither. Not every letter is: l and I are not.
bool LooksLikeALetter(const Component& component);

// It has far more components for its area than print has.
bool IsNoisy(const Components& components);

struct Words {
  std::vector<bool> in_word;  // For each component
  std::vector<int> gaps;      // For each component, to its nearest neighbour of like size along the row; or kFar
  std::size_t letters = 0;

  static constexpr int kFar = 1 << 20;
};

enum class RowsRun : std::uint8_t { kAcross, kDown };

Words FindWords(const Components& components, RowsRun rows = RowsRun::kAcross);

}  // namespace glyphd::reader
