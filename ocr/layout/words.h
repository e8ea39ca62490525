// The ink that is surely text, because it stands in rows of shapes like letters. This needs no size to be known.
#pragma once

#include <vector>

#include "ocr/layout/text_size.h"

namespace glyphd::reader {

inline constexpr double kLeastStrokes = 1.2;    // Across a letter, on average
inline constexpr double kThinnestStroke = 1.6;  // In pixels

// Made of strokes, unlike a blot, a dot of a halftone or a wisp of dither. Not every letter is: l and I are not.
bool LooksLikeALetter(const Component& shape);

// It has far more components for its area than print has.
bool IsNoisy(const Components& components);

struct Words {
  std::vector<bool> in_word;  // For each component
  std::vector<int> gaps;      // For each component, to its nearest neighbour of like size along the row; or kFar
  std::vector<int> letters;   // The components that are in words

  static constexpr int kFar = 1 << 20;
};

enum class RowsRun : std::uint8_t { kAcross, kDown };

Words FindWords(const Components& components, RowsRun rows = RowsRun::kAcross);

}  // namespace glyphd::reader
