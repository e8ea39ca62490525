// Poppler's programs. It is under the GPL, so it is run and not linked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace glyphd::reader {

struct PopplerOutput {
  std::string bytes;  // Its standard output
  // The first of each kind among its errors, or nothing.
  std::string image_loss;  // An image could not be decoded to its end
  std::string other_loss;
};

// Runs `command`, without a shell, with `pdf` as its standard input. Its time is limited, and so is its memory, by the
// `pixels` that it is expected to hold. Throws Error (kInvalid) if the program is missing or fails.
PopplerOutput RunPoppler(std::vector<std::string> command, std::string_view pdf, std::uint64_t pixels);

}  // namespace glyphd::reader
