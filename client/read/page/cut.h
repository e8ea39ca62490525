// From a page's ink to its records.
#pragma once

#include <span>

#include "client/read/chunk.h"
#include "client/read/text/box_file.h"

struct Pix;

namespace glyphd {

// Both take an image of 1 bit a pixel, and fill all of the chunk but its source and page number.

// Finds the glyphs, and gives them in reading order.
Chunk CutIntoGlyphs(Pix& ink, bool crops);

// Gives a glyph for each box, in their order. Throws Error (kInvalid) for a box that lies off the page.
Chunk CutAtBoxes(Pix& ink, std::span<const LabelledBox> boxes, bool crops);

}  // namespace glyphd
