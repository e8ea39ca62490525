// The pixels into which a page of a PDF is drawn. Runs within WithQpdf.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ocr/image/image.h"
#include "ocr/image/pdf_content.h"

namespace glyphd::reader {

struct PdfGrid {
  PdfObject::Rectangle box;  // Of the page, to within a pixel
  int turns = 0;             // Clockwise. Poppler keeps the pixels only of an image whose rows then run from the left
  Resolution resolution;     // After those turns, like the next three
  Resolution asked;          // Of Poppler, so that it gives that
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  bool is_scan = false;     // Images cover much of the page, or are all that it has
  bool filled = false;      // The pixels are those of one image, which fills the page
  std::size_t largest = 0;  // Among the images, the last that covers the most
};

// At the resolution of the finest image or mask.
PdfGrid ChooseGrid(QPDFPageObjectHelper& page, const PageContent& content);

// Along one side, "/Width" or "/Height": the pixels of an image or of its mask, whichever has more.
double PixelsOf(const PdfObject& image, const char* side);

}  // namespace glyphd::reader
