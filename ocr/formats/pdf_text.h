// A page's text as the content of a PDF: invisible, in place, and spelled as people search for it.
#pragma once

#include <span>
#include <string>

#include "glyphd/page.h"
#include "ocr/formats/pdf_font.h"

namespace glyphd::reader {

// Without the words that lie where the page has `visible` text of their size.
Page WithoutWordsAt(Page page, std::span<const Box> visible);

// Old letters and ligatures become those of a keyboard. A word that a line's end divides is whole at its first part.
// Lines that somebody typed stay as they are.
Page SpelledForSearch(Page page);

// In the page's pixels, from its bottom left corner, with the font named /Blank. The page is upright.
std::string TextLayerOf(const Page& page, BlankFont& font);

}  // namespace glyphd::reader
