// The text size: the height of the short letters, in pixels. Most lengths on a page are measured in it.
#pragma once

#include <span>

#include "ocr/layout/components.h"

namespace glyphd::reader {

// Lower than this, in text sizes, a component is a mark: a dot, an accent or punctuation. Others are bodies.
inline constexpr double kLeastBodyHeight = 0.7;
inline constexpr double kLeastMarkInk = 0.015;  // In squares of the text size

// Of the `chosen` components, or of all if none is. Where there are no short letters, it is the height of whatever is
// commonest. Always positive.
double TextSize(const Components& components, std::span<const int> chosen = {});

// A long shape at the edge of the image.
bool IsBlackMargin(const Box& box, const Box& page, double text_size);

}  // namespace glyphd::reader
