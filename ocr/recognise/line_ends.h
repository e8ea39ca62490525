// Whether a word goes on from one line to the next.
#pragma once

#include <span>

#include "ocr/recognise/best_path.h"

namespace glyphd::reader {

// As the library's transcriptions would have it. Neither line is empty.
LineEnd EndBetween(std::span<const Step> line, std::span<const Step> next, const Typeface& typeface);

}  // namespace glyphd::reader
