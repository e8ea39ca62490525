// What a .box file says of one glyph.
#pragma once

#include <cstddef>
#include <string>

#include "glyphd/page.h"

namespace glyphd::reader {

// In pixels from the bottom left corner of the upright page, as in a .box file.
struct PageBox {
  int left = 0;
  int bottom = 0;
  int right = 0;
  int top = 0;

  bool operator==(const PageBox&) const = default;
};

inline PageBox FromBottom(const Box& box, int page_height) {
  return {box.left, page_height - box.bottom, box.right, page_height - box.top};
}

struct LabelledBox {
  std::string label;
  PageBox box;  // Not inside out, and no coordinate is past a million either way
  int page = 0;
  std::size_t line_number = 0;
  bool whole_line = false;  // `WordStr left bottom right top page #text`: the label is that text
};

}  // namespace glyphd::reader
