// From a page's ink to its records.
#pragma once

#include <span>

#include "client/records/chunk.h"
#include "ocr/formats/box_file.h"
#include "ocr/layout/layout.h"

namespace glyphd::reader {

// Both fill all of the chunk but its source and page number.

// Finds the glyphs, and gives them in reading order.
Chunk CutIntoGlyphs(const Layout& layout, bool crops);

// Gives a glyph for each box, in their order. Throws Error (kInvalid) for a box that lies off the page.
Chunk CutAtBoxes(const Scan& scan, std::span<const LabelledBox> boxes, bool crops);

}  // namespace glyphd::reader
