// 256-bit codes, one a line: 64 hexadecimal digits, perhaps with a label after or before them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "glyphd/record.h"

namespace glyphd {

struct HexLines {
  std::vector<Record> records;
  std::vector<std::string> labels;  // None, or one for each record
};

// A pure function of any bytes. Throws Error (kInvalid) naming the first line to mend.
// With `any_width`, the codes may all have fewer digits, down to 16; zeros then follow them.
HexLines ParseHexLines(std::string_view text, bool any_width = false);

}  // namespace glyphd
