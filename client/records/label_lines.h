// Labels, one a line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace glyphd {

struct LabelList {
  std::vector<std::string> labels;
  std::vector<std::string> warnings;
};

// Exactly `count` labels. A pure function of any bytes. Throws Error (kInvalid) if there are more or fewer, or if a
// heading seems to have shifted them.
LabelList ParseLabelLines(std::string_view text, std::uint64_t count);

}  // namespace glyphd
