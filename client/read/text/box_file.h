// Tesseract's .box files: a line for each glyph, `label left bottom right top [page]`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "client/read/chunk.h"

namespace glyphd {

struct LabelledBox {
  std::string label;
  PageBox box;  // Not inside out, and no coordinate is past a million either way
  int page = 0;
  std::size_t line_number = 0;
};

// A pure function of any bytes. Throws Error (kInvalid) naming the first line to mend.
std::vector<LabelledBox> ParseBoxFile(std::string_view text);

}  // namespace glyphd
