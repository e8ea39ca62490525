// How a scan was stretched and turned to be read.
#pragma once

#include "ocr/layout/components.h"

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
  [[nodiscard]] PagePoint ToScan(PagePoint point) const;
  [[nodiscard]] Box ToScan(const Box& box) const;
  [[nodiscard]] float HeightOnScan(double height) const {
    return static_cast<float>(height / (quarter_turns % 2 == 0 ? stretch_y : stretch_x));
  }
};

}  // namespace glyphd::reader
