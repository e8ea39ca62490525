// Finds the lines of text among a page's components.
#pragma once

#include <span>
#include <vector>

#include "ocr/layout/layout.h"
#include "ocr/layout/text_size.h"

namespace glyphd::reader {

inline bool IsBodyPiece(const Piece& piece, double text_size) {
  return piece.box.Height() >= kLeastBodyHeight * text_size;
}

inline bool BeginsBefore(const Piece& one, const Piece& other) { return one.box.left < other.box.left; }

// The lines of one column, from the top. `pieces` run from the left. `slope` is how far the lines fall for each pixel
// to the right. A mark that is near no line is left out. Ink that two lines share is divided, in `pieces` too.
std::vector<LayoutLine> FindLines(std::vector<Piece>& pieces, double slope, double text_size, Components& components);

// `pieces` run from the left, and are at least one.
LayoutLine LineOf(std::vector<Piece> pieces, double slope, double text_size);

// The components of those that are in words.
std::vector<int> LettersAmong(std::span<const Piece> pieces);

// The slope, within about 6 degrees, at which the boxes' bottom edges line up best.
double FindSlope(std::vector<Piece> pieces, double text_size);

}  // namespace glyphd::reader
