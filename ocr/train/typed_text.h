// Puts text that a person has typed in place of what was read. Characters that agree keep their boxes.
#pragma once

#include <span>
#include <string_view>

#include "glyphd/page.h"
#include "ocr/page/checked_line.h"

namespace glyphd::reader {

// Lines of this page that were checked in a proof, the latest last. One with no text was not a line of text.
void UseCheckedLines(std::span<const CheckedLine> checked, Page& page);

// The page then has the transcription's text, in its order. Where that covers only a small part of the page, the other
// lines stay as they were read.
void UseTranscription(std::string_view text, Page& page);

}  // namespace glyphd::reader
