// Notes in the margins, which may stand as close to the text as its words do to each other.
#pragma once

#include <vector>

#include "ocr/layout/columns.h"

namespace glyphd::reader {

// Takes them out of `body`: a column for each side that has any, with its own text size. It also sets the body's.
std::vector<PageColumn> TakeMarginalNotes(PageColumn& body, const Components& components, const Words& words);

}  // namespace glyphd::reader
