// A scan in a form that PDF takes, or as a PNG, without loss.
#pragma once

#include <string>

#include "ocr/image/page_file.h"

namespace glyphd::reader {

struct PdfScan {
  std::string dictionary;  // Of an image object, in PDF's syntax
  std::string bytes;       // Already encoded, as the dictionary says
  int orientation = 1;     // As EXIF numbers it: what makes it upright
  int colours = 1;
  std::string profile;  // ICC, for those colours; or nothing
};

// JPEG and JPEG 2000 keep their bytes, black and white becomes CCITT Group 4, and the rest is deflated as in a PNG.
PdfScan EncodeForPdf(OriginalPage page);

std::string EncodeAsPng(const DecodedImage& image, const char* comment);

}  // namespace glyphd::reader
