// Stand-ins, from fonts, for the capitals, digits and marks that a few pages hardly hold.
#pragma once

#include <span>

#include "ocr/train/page_store.h"

namespace glyphd::reader {

// Adds them to the last of `pages`, which is not empty. Letters come only from a font that is like the book's type, and
// nothing comes from one that is not installed.
void AddStandIns(std::span<const Library::Entry> earlier, std::span<PageEntries> pages);

}  // namespace glyphd::reader
