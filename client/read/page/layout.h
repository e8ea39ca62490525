// A page's text, sorted into regions and lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/read/chunk.h"
#include "client/read/image/scan.h"
#include "client/read/page/baseline.h"
#include "client/read/page/components.h"
#include "client/read/page/frame.h"

namespace glyphd {

// A component that may be text.
struct Piece {
  Rect box;
  int component;
};

struct LayoutLine {
  Rect box;
  Baseline baseline;
  std::vector<Piece> pieces;  // At least one; in the order of their left edges
};

// A column, or a heading or note that spans columns.
struct LayoutRegion {
  Rect box;
  std::vector<LayoutLine> lines;  // At least one; from the top
};

// All of it is in the pixels of the straightened page, which `frame` maps back to the scan's.
struct Layout {
  Components components;  // The pieces' ink, and what was set aside
  PageFrame frame;
  double text_size = 0;               // The height of the page's short letters
  std::vector<LayoutRegion> regions;  // In reading order; none on a blank page
  SetAside set_aside;
  std::vector<std::string> warnings;  // The scan's too. They name neither the file nor the page
};

// Turns the scan upright, makes its pixels square, and sets pictures, rules and speckle aside. It is turned by
// `quarter_turns` clockwise if that is given, and otherwise as the shapes of its lines suggest. Throws Error.
Layout LayOut(const Scan& scan, std::optional<int> quarter_turns = std::nullopt);

}  // namespace glyphd
