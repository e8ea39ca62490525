// Puts the pieces of one line together into glyphs.
#pragma once

#include <span>
#include <vector>

#include "ocr/layout/lines.h"
#include "ocr/recognise/glyph.h"

namespace glyphd::reader {

// Joins dots and accents to their letters, and the parts of : ; ! ? = % and ". Both lists run from the left.
std::vector<PageGlyph> JoinPieces(std::span<const Piece> line, const Baseline& baseline, double text_size);

}  // namespace glyphd::reader
