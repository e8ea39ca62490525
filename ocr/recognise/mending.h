// Puts back together the letters whose hairlines did not print.
#pragma once

#include <vector>

#include "ocr/recognise/glyph.h"

namespace glyphd::reader {

// Joins neighbours that are far closer than the page's letters usually are, or fairly close and together the very
// shape of another glyph on the page. It needs no library.
void MendBrokenLetters(const Components& components, double text_size, std::vector<GlyphLine>& lines);

}  // namespace glyphd::reader
