// The sieve's tree: a segment's entries sorted into ever smaller groups of similar glyphs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/model.h"

namespace glyphd {

// The range of every value over a group of entries.
struct Box {
  static Box Of(const Record& record, std::uint32_t index);
  void Include(const Box& other);

  std::array<std::uint8_t, kCells> low_levels;
  std::array<std::uint8_t, kCells> high_levels;
  // A metric that some entry does not know spans 0 to 255, since for that entry no request is any distance away.
  std::array<std::uint8_t, kMetrics> low_metrics;
  std::array<std::uint8_t, kMetrics> high_metrics;
  std::uint16_t classes;
  std::uint32_t first_index;
};

inline constexpr std::uint32_t kLeafEntries = 32;
inline constexpr std::uint32_t kBranchEntries = 1024;

// The tree is this order of the entries' indexes: each run of kLeafEntries, and the shorter run at the end, is a leaf,
// and likewise for branches. Indexes ascend within a leaf. The order affects speed only, so floating point here cannot
// change a result.
//
// `earlier` may be the order of the first records. Where the others fit in its last leaf, they just go there.
std::vector<std::uint32_t> TreeOrder(std::span<const Record> records, const Tables& tables,
                                     std::span<const std::uint32_t> earlier = {});

}  // namespace glyphd
