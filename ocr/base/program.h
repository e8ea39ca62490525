// Runs another program on some bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace glyphd {

struct ProgramOutput {
  std::string bytes;  // Its standard output
  std::string errors;
  int status = 0;
};

// Without a shell, with `input` as its standard input, and for a limited time. Throws Error (kInvalid) if it passes a
// limit, or if it is missing, which names the `package` that has it.
ProgramOutput RunProgram(std::vector<std::string> command, std::string_view input, std::uint64_t most_bytes,
                         std::string_view package);

}  // namespace glyphd
