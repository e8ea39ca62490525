// Aligns lines with a text before any letter is known, by how wide their words are.
#pragma once

#include <span>
#include <vector>

#include "ocr/recognise/spacing.h"
#include "ocr/train/tokens.h"

namespace glyphd::reader {

// A part of `span` for each line, in order, or an empty one. Either side may have stretches that the other lacks.
std::vector<TextSpan> MatchWordWidths(std::span<const Lattice> lines, UsualGaps gaps, std::span<const Token> text,
                                      TextSpan span);

}  // namespace glyphd::reader
