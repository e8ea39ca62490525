// A page as it was scanned: ink and paper, before anything is known of its layout.
#pragma once

#include <string>
#include <vector>

#include "client/read/image/image.h"

namespace glyphd {

struct Scan {
  Image ink;  // 1 bit a pixel, with the file's orientation tag applied
  Resolution resolution;
  std::vector<std::string> warnings;  // They name neither the file nor the page
};

// From grey pixels in memory, whether the text is dark on light or light on dark.
Scan ScanOf(Picture grey, Resolution resolution = {});

}  // namespace glyphd
