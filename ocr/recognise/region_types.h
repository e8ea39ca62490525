// Says what each line of a page is, by its size, its place and what it reads.
#pragma once

#include "glyphd/page.h"

namespace glyphd::reader {

// Parts each body region where its lines change their type, and marks where paragraphs start. The lines keep their
// order. A region that was given keeps its type and all its lines.
void FindRegionTypes(Page& page);

}  // namespace glyphd::reader
