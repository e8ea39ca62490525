#include "engine/opencl/gpu_tables.h"

#include <algorithm>
#include <cstdlib>

#include "engine/sieve/formulas.h"

namespace glyphd {
namespace {

constexpr std::uint32_t kMostUnitsPer1024 = 16 * 1024;  // Times any score, it fits 32 bits
constexpr int kWidestSquare = 126;                      // Twice a coordinate fits a signed byte

std::uint32_t UnitsPer1024(const Tables& tables) {
  std::uint32_t units = 1;
  for (std::uint32_t request = 0; request < kLevels; ++request) {
    for (std::uint32_t candidate = 0; candidate < kLevels; ++candidate) {
      if (request == candidate) continue;
      const std::uint32_t cost = tables.cell[request][candidate];
      if (cost == 0) return 0;
      units = std::max(units, (1024 * (request - candidate) * (request - candidate) + cost - 1) / cost);
    }
  }
  return units <= kMostUnitsPer1024 ? units : 0;
}

// A walk round a square, `side` steps to a side.
struct SquareWalk {
  int stride = 0;
  int side = 1;

  // The most that two places so many steps apart can be distant, squared.
  [[nodiscard]] int Reach(int steps) const {
    const int along = std::min(steps, side);
    const int across = std::min(steps - along, side);
    return stride * stride * (along * along + across * across);
  }

  [[nodiscard]] DeviceTables::Place At(int value) const {
    const auto on_side = [&](int number) { return std::clamp(value % (4 * side) - number * side, 0, side); };
    const int x = stride * (on_side(0) - on_side(2)) - stride * side / 2;
    const int y = stride * (on_side(1) - on_side(3)) - stride * side / 2;
    const int norm = x * x + y * y;
    return {static_cast<std::int8_t>(x), static_cast<std::int8_t>(y), static_cast<std::uint8_t>(norm / 127),
            static_cast<std::uint8_t>(norm % 127)};
  }
};

// Of the walks that never overstate a cost, the one that reaches furthest, above all for small differences.
SquareWalk WalkFor(const Tables::Metric& costs, std::uint64_t units_per_1024) {
  SquareWalk best;
  double best_merit = 0;
  for (int stride = 1; stride <= kWidestSquare; ++stride) {
    for (int side = 1; stride * side <= kWidestSquare; ++side) {
      const SquareWalk walk{stride, side};
      double merit = 0;
      for (int steps = 1; steps <= kMaxDifference && merit >= 0; ++steps) {
        const std::uint16_t cost = std::min(costs[kMaxDifference + steps], costs[kMaxDifference - steps]);
        const bool overstates = static_cast<std::uint64_t>(walk.Reach(steps)) * 1024 > cost * units_per_1024;
        merit = overstates ? -1 : merit + static_cast<double>(walk.Reach(steps)) / (steps * steps);
      }
      if (merit > best_merit) {
        best = walk;
        best_merit = merit;
      }
    }
  }
  return best;
}

}  // namespace

DeviceTables::DeviceTables(const Tables& tables)
    : cell(tables.cell), square_weight(SquareWeight(tables).value_or(0)), units_per_1024(UnitsPer1024(tables)) {
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    std::ranges::copy(tables.metrics[metric], metrics[metric].begin());
    const SquareWalk walk = WalkFor(tables.metrics[metric], units_per_1024);
    for (int value = 0; value <= kMaxDifference; ++value) places[metric][value] = walk.At(value);
  }
}

bool DistancesFilterWell(const Tables& tables) {
  // Near matches differ by a level here and there, which the distance counts as one unit.
  constexpr std::uint64_t kMostUnitsPerStep = 16;
  std::uint64_t steps = 0;
  for (std::size_t level = 1; level < kLevels; ++level) {
    steps += tables.cell[level][level - 1] + tables.cell[level - 1][level];
  }
  const std::uint64_t units = UnitsPer1024(tables);
  return units > 0 && steps * units <= kMostUnitsPerStep * 1024 * 2 * (kLevels - 1);
}

}  // namespace glyphd
