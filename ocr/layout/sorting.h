// Measures a page's text, and tells it from the rest of the ink.
#pragma once

#include <vector>

#include "glyphd/page.h"
#include "ocr/layout/frame.h"
#include "ocr/layout/words.h"

namespace glyphd::reader {

// Lower than this, in text sizes, a component is a mark: a dot, an accent or punctuation. Others are bodies.
inline constexpr double kLeastBodyHeight = 0.7;

// With less ink than this, in square text sizes, it is a speck.
inline constexpr double kLeastMarkInk = 0.015;

// The height of the short letters in pixels, or of whatever is commonest where there are none. Always positive.
double TextSize(std::span<const Component> components, const Box& page);
inline double TextSize(const Components& components) { return TextSize(components.All(), components.Page()); }

// A long shape at the edge of the image.
bool IsBlackMargin(const Box& box, const Box& page, double text_size);

struct SortedInk {
  std::vector<int> text;  // Positions in Components::All
  SetAside set_aside;
  std::vector<Box> oversize;
  std::vector<Box> rules;
};

SortedInk SortInk(const Components& components, const Words& words, double text_size);

// For at least one box that is too large to be text.
Notice OversizeWarning(const std::vector<Box>& boxes, const PageFrame& frame);

}  // namespace glyphd::reader
