// Sorts a page's ink into regions and lines that came from outside, as from a PAGE or ALTO file.
#pragma once

#include <span>
#include <vector>

#include "ocr/layout/layout.h"

namespace glyphd::reader {

// Adds to `layout` those of `given` that hold any of `pieces`. Lines are found within a region that has none.
void FillGivenRegions(std::span<const Region> given, const std::vector<Piece>& pieces, Layout& layout);

// The quarter turns, clockwise, after which their baselines run from left to right.
int TurnsOfGiven(std::span<const Region> given);

}  // namespace glyphd::reader
