// A page as it was scanned: ink and paper, before anything is known of its layout.
#pragma once

#include <vector>

#include "glyphd/page.h"
#include "ocr/image/page_file.h"

namespace glyphd::reader {

struct Scan {
  Image ink;  // 1 bit a pixel, with the file's orientation tag applied
  Resolution resolution;
  std::vector<Notice> warnings;
};

// Binarises it, whether the text is dark on light or light on dark.
Scan ScanOf(GreyPage page);

}  // namespace glyphd::reader
