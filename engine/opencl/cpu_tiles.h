// A segment in the forms that the processors' kernel reads.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/library/segment.h"

namespace glyphd {

// Which of the kernel's files scores the cells.
enum class CellScorer { kShuffle, kDot, kCodes };

// Scan::tiles, as cpu_sieve.cl or cpu_codes.cl describes it, for vectors of `lanes` bytes.
std::vector<std::byte> PackTiles(const Segment& segment, CellScorer scorer, std::uint32_t lanes);

// Scan::groups. `groups` has, for each entry, the first index with its label.
std::vector<std::byte> PackGroups(const Segment& segment, const std::vector<std::uint32_t>& groups);

}  // namespace glyphd
