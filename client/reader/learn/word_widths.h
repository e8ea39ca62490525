// Aligns lines with a text before any letter is known, by how wide their words are.
#pragma once

#include <span>
#include <vector>

#include "client/reader/learn/tokens.h"
#include "client/reader/search/spacing.h"

namespace glyphd::reader {

// A part of `span` for each line, in order, or an empty one. Either side may have stretches that the other lacks.
std::vector<TextSpan> MatchWordWidths(std::span<const Lattice> lines, UsualGaps gaps, std::span<const Token> text,
                                      TextSpan span);

}  // namespace glyphd::reader
