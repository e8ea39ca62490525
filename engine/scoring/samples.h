// Made-up records for measuring and testing a device. Like the glyphs of a book they are worn copies of a few hundred
// shapes, some far commoner than others, so the sieve has as much to skip as it would there.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/library/segment.h"

namespace glyphd {

// Every seed draws from the same shapes.
std::vector<Record> GlyphLikeRecords(std::size_t count, std::uint32_t seed);

// With ids from 0. `records` is not empty.
std::unique_ptr<const Segment> SegmentOf(std::vector<Record> records, const Tables& tables);

}  // namespace glyphd
