// Which way up a page is, as far as shapes can tell.
#pragma once

#include "ocr/layout/layout.h"
#include "ocr/layout/words.h"

namespace glyphd::reader {

// Letters stand closer together along a line than lines do. `across` are the words of `components`.
bool LinesRunDown(const Components& components, const Words& across);

enum class WayUp : std::uint8_t { kUp, kRatherDown, kPerhapsDown, kSurelyDown };

WayUp WayUpOf(const Layout& layout);

}  // namespace glyphd::reader
