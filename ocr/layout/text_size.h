// The text size: the height of the short letters, in pixels. Most lengths on a page are measured in it.
#pragma once

#include <span>
#include <vector>

#include "ocr/layout/components.h"

namespace glyphd::reader {

// Lower than this, in text sizes, a component is a mark: a dot, an accent or punctuation. Others are bodies.
inline constexpr double kLeastBodyHeight = 0.7;

// Of the `chosen` components, or of all if none is. Where there are no short letters, it is the height of whatever is
// commonest. Always positive.
double TextSize(const Components& components, const std::vector<bool>& chosen = {});

// It is long, and comes near an edge of the page.
bool LiesAlongEdge(const Box& box, const Box& page);

}  // namespace glyphd::reader
