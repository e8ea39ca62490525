// Positions on a page that has been read.
#pragma once

#include <cstddef>

#include "client/read/chunk.h"
#include "client/read/page/components.h"
#include "glyphd/reader.h"

namespace glyphd::ctl {

// A glyph's place, measured from the top of the page and kept within it.
reader::Box BoxFromTop(const Chunk& page, std::size_t glyph);
inline Rect RectOf(const reader::Box& box) { return {box.left, box.top, box.right, box.bottom}; }

// The page as it is after its quarter turns, so that its lines run from left to right.
reader::Page Upright(reader::Page page);
// Where it lies once an image of this size has been turned clockwise.
reader::Point Turned(reader::Point point, int width, int height, int quarter_turns);
reader::Box Turned(const reader::Box& box, int width, int height, int quarter_turns);

// In pixels from the top, for a line that runs from left to right. Level past its ends.
double BaselineAt(const reader::Line& line, double x);

}  // namespace glyphd::ctl
