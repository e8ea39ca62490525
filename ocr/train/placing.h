// Finds roughly which part of a transcription each line of a page holds.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ocr/recognise/lattice.h"
#include "ocr/train/tokens.h"

namespace glyphd::reader {

// Both fill in those of `places`, one for each line, that are empty, and leave empty the lines that they cannot place.

// From a rough reading of each line, without its spaces. The lines may come in any order.
void PlaceByReading(std::span<const std::u32string> readings, std::span<const Token> text, std::span<TextSpan> places);

// From the widths of the words alone, within the text that the placed lines leave between them.
void PlaceByWidths(std::span<const Lattice> lines, std::span<const Token> text, std::span<TextSpan> places);

}  // namespace glyphd::reader
