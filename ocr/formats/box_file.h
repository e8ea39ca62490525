// Tesseract's .box files: a line for each glyph, `label left bottom right top [page]`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocr/page/labelled_box.h"

namespace glyphd::reader {

// A pure function of any bytes. Throws Error (kInvalid) naming the first line to mend.
std::vector<LabelledBox> ParseBoxFile(std::string_view text);

// Nothing, unless the boxes are those of whole lines, as in Tesseract's `lstmbox` and `WordStr` files. Then a line of
// text for each, with a form feed between pages. Throws as above.
std::optional<std::string> TextOfLineBoxes(std::string_view text);

}  // namespace glyphd::reader
