// Turns aligned pages into entries and notes.
#pragma once

#include <span>
#include <vector>

#include "ocr/train/page_store.h"
#include "ocr/train/rounds.h"

namespace glyphd::reader {

// For each page. Impressions of a letter that are much alike become one entry, their mean.
std::vector<PageEntries> EntriesOfPages(std::span<const AlignedPage> pages, const FoundShapes& shapes,
                                        unsigned threads);

}  // namespace glyphd::reader
