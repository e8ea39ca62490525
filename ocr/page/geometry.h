// Positions on a page that has been read.
#pragma once

#include "glyphd/page.h"

namespace glyphd::reader {

// The page as it is after its quarter turns, so that its lines run from left to right.
Page Upright(Page page);
// Where it lies once an image of this size has been turned clockwise.
Point Turned(Point point, int width, int height, int quarter_turns);
Box Turned(const Box& box, int width, int height, int quarter_turns);

// In pixels from the top, for a line that runs from left to right. Level past its ends.
double BaselineAt(const Line& line, double x);

}  // namespace glyphd::reader
