// A first reading by Tesseract, to learn from where nobody has transcribed a page.
#pragma once

#include <string>

#include "ocr/layout/scan.h"

namespace glyphd::reader {

// `language` is the name of one of its models, such as eng or frk+lat. Throws Error (kInvalid) if the program or the
// model is missing.
std::string ReadWithTesseract(const Scan& scan, const std::string& language);

}  // namespace glyphd::reader
