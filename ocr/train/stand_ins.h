// Stand-ins, from fonts, for the capitals, digits and marks that a few pages hardly hold.
#pragma once

#include <span>

#include "ocr/train/page_store.h"

namespace glyphd::reader {

// Adds them to the last of `pages`, which is not empty. Letters come from the fonts that are like the book's type.
void AddStandIns(std::span<const Library::Entry> earlier, std::span<PageEntries> pages);

}  // namespace glyphd::reader
