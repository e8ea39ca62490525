// Ink that lies in a line and yet is no text: the edge of a picture, a blot in the margin, the shadow of the next leaf.
#pragma once

#include <optional>

#include "ocr/recognise/page_search.h"

namespace glyphd::reader {

struct Junk {
  std::size_t characters = 0;
  std::optional<Box> amid_text;  // Around the long stretches of it that stand where text might, in the layout's pixels
};

// Takes out of the paths each stretch that matches badly, unless it is shaped and placed as text is: that stays, with
// its low confidence.
Junk TakeOutJunk(const Layout& layout, PageSearch& search);

}  // namespace glyphd::reader
