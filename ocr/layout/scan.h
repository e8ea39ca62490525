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
  std::uint64_t digest = 0;    // Tells one page from another. It is the same in every release, since libraries keep it
  std::vector<Region> layout;  // If not empty, it takes the place of the one that would be found
  int enlargement = 1;         // Small grey type is enlarged: `ink` has so many pixels, each way, for one of the file's

  // In the file's pixels.
  [[nodiscard]] Box Extent() const;
};

// Binarises it, whether the text is dark on light or light on dark.
Scan ScanOf(GreyPage page);

}  // namespace glyphd::reader
