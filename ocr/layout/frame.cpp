#include "ocr/layout/frame.h"

#include <cmath>

namespace glyphd::reader {

PagePoint PageFrame::ToScan(PagePoint point) const {
  switch (quarter_turns) {
    case 1:
      return {point.y / stretch_x, scan_height - point.x / stretch_y};
    case 2:
      return {scan_width - point.x / stretch_x, scan_height - point.y / stretch_y};
    case 3:
      return {scan_width - point.y / stretch_x, point.x / stretch_y};
    default:
      return {point.x / stretch_x, point.y / stretch_y};
  }
}

Box PageFrame::ToScan(const Box& box) const {
  const PagePoint one = ToScan(PagePoint{static_cast<double>(box.left), static_cast<double>(box.top)});
  const PagePoint other = ToScan(PagePoint{static_cast<double>(box.right), static_cast<double>(box.bottom)});
  const auto down = [](double at) { return std::max(static_cast<int>(std::floor(at)), 0); };
  const auto up = [](double at, int most) { return std::min(static_cast<int>(std::ceil(at)), most); };
  return {down(std::min(one.x, other.x)), down(std::min(one.y, other.y)), up(std::max(one.x, other.x), scan_width),
          up(std::max(one.y, other.y), scan_height)};
}

}  // namespace glyphd::reader
