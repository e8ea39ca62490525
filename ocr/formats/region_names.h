// What each format calls the types of region.
#pragma once

#include <array>
#include <cstddef>

#include "glyphd/page.h"

namespace glyphd::reader {

struct RegionNames {
  RegionType type;
  const char* page;  // The type of a TextRegion. A table is a TableRegion
  const char* alto;  // The label of a tag, in the vocabulary SegmOnto
  const char* hocr;  // A class
};

inline constexpr std::array<RegionNames, 7> kRegionNames{{
    {RegionType::kBody, "paragraph", "MainZone", "ocr_carea"},
    {RegionType::kHeading, "heading", "MainZone:heading", "ocr_title"},
    {RegionType::kRunningHead, "header", "RunningTitleZone", "ocr_header"},
    {RegionType::kPageNumber, "page-number", "NumberingZone", "ocr_pageno"},
    {RegionType::kMarginalNote, "marginalia", "MarginTextZone", "ocr_textfloat"},
    {RegionType::kFootnote, "footnote", "MarginTextZone:footnote", "ocr_footer"},
    {RegionType::kTable, "other", "TableZone", "ocr_table"},
}};

inline const RegionNames& NamesOf(RegionType type) { return kRegionNames.at(static_cast<std::size_t>(type)); }

}  // namespace glyphd::reader
