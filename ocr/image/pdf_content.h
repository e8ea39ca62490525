// What a page of a PDF shows.
#pragma once

#include <optional>

#include "ocr/image/image.h"

#include "ocr/image/qpdf.h"

namespace glyphd::reader {

struct PlacedImage {
  QPDFObjectHandle image;
  int width = 0;  // In pixels
  int height = 0;
  Resolution resolution;  // Along its own rows and columns
  int orientation = 1;    // How the page turns it, as EXIF numbers it
};

struct PageContent {
  double width = 0;  // In inches
  double height = 0;
  std::optional<PlacedImage> scan;  // The image that is all that the page shows, and is shown whole
  double scan_resolution = 0;       // The finest of the images that cover half of the page or more
};

// Invisible text, and whatever lies under an image that covers the page, do not show. Throws what qpdf throws.
PageContent SurveyPage(QPDFPageObjectHelper& page);

}  // namespace glyphd::reader
