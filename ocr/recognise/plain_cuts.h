// Cuts a page without a library. Its characters have records and boxes, but no matches yet.
#pragma once

#include <span>

#include "ocr/layout/layout.h"
#include "ocr/page/labelled_box.h"

namespace glyphd::reader {

// A character for each piece of ink, with its dots and accents.
Page CutPlainly(const Layout& layout, bool crops);

// A character for each box, in their order. Throws Error (kInvalid) for a box that lies off the page.
Page CutAtBoxes(const Scan& scan, std::span<const LabelledBox> boxes, bool crops);

}  // namespace glyphd::reader
