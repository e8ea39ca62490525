// A wrong entry would go on beating the corrections that are added beside it, so they take its place.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ocr/train/page_store.h"

namespace glyphd::reader {

// For each page, the ids of the earlier entries that its correction shows to be wrongly labelled: those that bear a
// label which the proofreader took out, and look much more like what was put in than like others of that label.
std::vector<std::vector<std::uint32_t>> FindOverruled(std::span<const Library::Entry> earlier,
                                                      std::span<const PageEntries> pages);

}  // namespace glyphd::reader
