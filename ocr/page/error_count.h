// Counts the errors of a reading.
#pragma once

#include <optional>
#include <string_view>

#include "glyphd/page.h"

namespace glyphd::reader {

// The edit distance, where any run of white space is one character, and a line counts wherever it stands. Nothing for
// an empty transcription. Throws Error (kInvalid) unless both are UTF-8.
std::optional<ErrorCount> CountErrors(std::string_view reading, std::string_view transcription);

}  // namespace glyphd::reader
