// Marks that a line has claimed, but that are no part of its text.
#pragma once

#include <cstdint>

#include "ocr/layout/layout.h"

namespace glyphd::reader {

// Both return how many pieces they removed, and leave the line's letters.

// Short rules under its letters.
std::size_t RemoveUnderlines(LayoutLine& line, double text_size);

// Marks of up to `most_ink` that do not stand where a dot or a stop would.
std::size_t RemoveSpeckle(LayoutLine& line, const Components& components, std::int64_t most_ink, double text_size);

}  // namespace glyphd::reader
