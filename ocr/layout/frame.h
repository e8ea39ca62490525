// How a scan was stretched and turned to be read.
#pragma once

#include <cmath>

#include "glyphd/page.h"

namespace glyphd::reader {

struct PagePoint {
  double x = 0;
  double y = 0;
};

struct PageFrame {
  int scan_width = 0;
  int scan_height = 0;
  double stretch_x = 1;  // The scan was first stretched by these, to enlarge it or make its pixels square,
  double stretch_y = 1;
  int quarter_turns = 0;  // and then turned clockwise by this many, from 0 to 3

  // From the straightened page to the scan, both in pixels from the top left.
  [[nodiscard]] PagePoint ToScan(PagePoint point) const {
    const auto [x, y] = quarter_turns % 2 == 0 ? point : PagePoint{point.y, point.x};
    return {quarter_turns >= 2 ? scan_width - x / stretch_x : x / stretch_x,
            quarter_turns % 3 != 0 ? scan_height - y / stretch_y : y / stretch_y};
  }
  [[nodiscard]] Box ToScan(const Box& box) const {
    const PagePoint one = ToScan(PagePoint{1.0 * box.left, 1.0 * box.top});
    const PagePoint other = ToScan(PagePoint{1.0 * box.right, 1.0 * box.bottom});
    const auto [left, right] = std::minmax(one.x, other.x);
    const auto [top, bottom] = std::minmax(one.y, other.y);
    const auto up = [](double at, int most) { return std::min(static_cast<int>(std::ceil(at)), most); };
    return {std::max(static_cast<int>(left), 0), std::max(static_cast<int>(top), 0), up(right, scan_width),
            up(bottom, scan_height)};
  }
  [[nodiscard]] float HeightOnScan(double height) const {
    return static_cast<float>(height / (quarter_turns % 2 == 0 ? stretch_y : stretch_x));
  }
};

}  // namespace glyphd::reader
