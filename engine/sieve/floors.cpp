#include "engine/sieve/floors.h"

#include <algorithm>

#include "engine/sieve/formulas.h"

namespace glyphd {

Floors::Floors(const Tables& tables) : square_weight(SquareWeight(tables)) {
  for (std::size_t request = 0; request < kLevels; ++request) {
    for (std::size_t low = 0; low < kLevels; ++low) {
      std::uint16_t least = kLoosestBound;
      for (std::size_t high = low; high < kLevels; ++high) {
        cell[request][low][high] = least = std::min(least, tables.cell[request][high]);
      }
    }
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    const auto& costs = tables.metrics[metric];
    std::uint16_t least = kLoosestBound;
    for (int gap = kMaxDifference; gap > 0; --gap) {
      metrics[metric][gap] = least = std::min({least, costs[kMaxDifference + gap], costs[kMaxDifference - gap]});
    }
  }
}

}  // namespace glyphd
