// A page's text, sorted into regions and lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "glyphd/page.h"
#include "ocr/layout/baseline.h"
#include "ocr/layout/components.h"
#include "ocr/layout/frame.h"
#include "ocr/layout/scan.h"

namespace glyphd::reader {

// A component that may be text.
struct Piece {
  enum class Kind : std::uint8_t { kDoubtful, kInWord, kMarkInRow, kDropCapital };

  Box box;
  int component;
  Kind kind = Kind::kDoubtful;
};

struct LayoutLine {
  Box box;
  Baseline baseline;
  std::vector<Piece> pieces;  // At least one; in the order of their left edges
  double slope = 0;
  double text_size = 0;         // Its region's: matching may find another
  const Line* given = nullptr;  // In the scan's layout, which must outlive its use
};

// A column, a heading that spans columns, or a marginal note.
struct LayoutRegion {
  Box box;
  std::vector<LayoutLine> lines;  // At least one; from the top
  RegionType type = RegionType::kBody;
  const Region* given = nullptr;
};

// All of it is in the pixels of the straightened page, which `frame` maps back to the scan's.
struct Layout {
  Components components;  // The pieces' ink, and what was set aside
  PageFrame frame;
  double text_size = 0;               // The height of the page's short letters
  std::vector<LayoutRegion> regions;  // In reading order; none on a blank page
  SetAside set_aside;
  std::vector<Notice> warnings;  // The scan's too
};

// For at least one box that is too large to be text.
Notice OversizeWarning(const std::vector<Box>& boxes, const PageFrame& frame);

// Turns the scan upright, makes its pixels square, and labels its ink and proposes lines. It is turned by
// `quarter_turns` clockwise if that is given, and otherwise as the shapes of its lines suggest. Throws Error.
Layout LayOut(const Scan& scan, std::optional<int> quarter_turns = std::nullopt);

}  // namespace glyphd::reader
