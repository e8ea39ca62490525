#pragma once

#include <cstdint>
#include <string>

#include "glyphd/page.h"

namespace glyphd::reader {

// A line of a page, as a proofreader left it.
struct CheckedLine {
  std::uint64_t page = 0;  // Its digest
  Box box;
  std::string text;

  [[nodiscard]] bool HasBox() const {
    constexpr int kLargestPage = 1 << 24;
    return box.left >= 0 && box.top >= 0 && box.right > box.left && box.bottom > box.top &&
           std::max(box.right, box.bottom) < kLargestPage;
  }
};

}  // namespace glyphd::reader
