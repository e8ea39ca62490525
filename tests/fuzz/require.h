#pragma once

#include <cstdio>
#include <cstdlib>

namespace glyphd {

// Stops the fuzzer, which then saves the input.
inline void Require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::abort();
}

}  // namespace glyphd
