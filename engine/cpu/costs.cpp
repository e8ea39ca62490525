#include "engine/cpu/costs.h"

#include <algorithm>
#include <vector>

#include "engine/sieve/floors.h"

namespace glyphd {
namespace {

constexpr int kMostInPlane = 63;

std::uint8_t ClampToByte(int value) { return static_cast<std::uint8_t>(std::clamp(value, 0, 255)); }

std::vector<int> SortedCellCosts(const Tables& tables) {
  std::vector<int> costs;
  for (const auto& row : tables.cell) costs.insert(costs.end(), row.begin(), row.end());
  std::ranges::sort(costs);
  return costs;
}

// The first plane holds all it can of each cost, since most candidates are ruled out by it alone. The others hold the
// digits of the rest, which is made a multiple of `step` where that saves a plane.
void PackPlanes(const Tables& tables, int unit, int highest, cpu_layout::Costs& costs) {
  const int step = unit == 1 ? std::clamp((highest - 1) / kMostInPlane, 1, 8) : 1;
  costs.plane_units = {static_cast<std::uint16_t>(unit), static_cast<std::uint16_t>(step),
                       static_cast<std::uint16_t>(step << 6), static_cast<std::uint16_t>(step << 12)};
  costs.plane_count = 1;
  for (std::size_t pair = 0; pair < 256; ++pair) {
    for (std::size_t column = 0; column < sizeof(cpu_layout::Rows); ++column) {
      const std::size_t row = column / kLevels;
      const int cost = tables.cell[row % 2 == 0 ? pair / kLevels : pair % kLevels][column % kLevels];
      int rest = (cost - std::min(cost / unit, kMostInPlane) * unit + step - 1) / step;
      costs.planes[0][pair][row][column % kLevels] = (cost - rest * step) / unit;
      for (std::uint16_t plane = 1; rest != 0; ++plane, rest /= kMostInPlane + 1) {
        costs.planes[plane][pair][row][column % kLevels] = rest % (kMostInPlane + 1);
        costs.plane_count = std::max<std::uint16_t>(costs.plane_count, plane + 1);
      }
    }
  }
}

// Splits a rising floor into the two parts that CostOfGaps in cpu_boxes.cl adds. The far one takes all it can, since
// sums of the near one saturate sooner.
std::array<cpu_layout::Rows, 2> SplitFloor(std::array<std::uint16_t, 256> rest, int floor_unit) {
  const auto take = [&rest](std::size_t gaps_each, int unit) {
    const auto index = [gaps_each](std::size_t gap) { return std::min<std::size_t>(gap / gaps_each, 15); };
    cpu_layout::Row part;
    part.fill(255);
    for (std::size_t gap = 0; gap < rest.size(); ++gap) {
      part[index(gap)] = std::min(part[index(gap)], ClampToByte(rest[gap] / unit));
    }
    for (std::size_t gap = 0; gap < rest.size(); ++gap) rest[gap] -= unit * part[index(gap)];
    return cpu_layout::Rows{part, part, part, part};
  };
  const cpu_layout::Rows far = take(4, cpu_layout::kFarUnit * floor_unit);
  return {take(1, floor_unit), far};
}

void PackFloors(const Floors& floors, cpu_layout::Costs& costs) {
  const auto least = [&](std::size_t level, std::size_t low, std::size_t high) {
    return ClampToByte(floors.cell[level][low][high] / costs.floor_unit);
  };
  for (std::size_t level = 0; level < kLevels; ++level) {
    for (std::size_t range = 0; range < costs.floors.size(); ++range) {
      for (cpu_layout::Row& row : costs.floors[range]) row[level] = least(level, range / kLevels, range % kLevels);
    }
    cpu_layout::Row above{};
    cpu_layout::Row below{};
    for (std::size_t low = level + 1; low < kLevels; ++low) above[low] = least(level, low, kLevels - 1);
    for (std::size_t high = 0; high < level; ++high) below[high] = least(level, 0, high);
    costs.sides[level] = {above, below, above, below};
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    costs.gaps[metric] = SplitFloor(floors.metrics[metric], costs.floor_unit);
  }
}

}  // namespace

cpu_layout::Costs PackCosts(const Tables& tables) {
  const Floors floors(tables);
  const std::vector<int> sorted = SortedCellCosts(tables);
  // Fine enough to keep the small costs that tell good matches apart.
  const auto unit = static_cast<std::uint16_t>(1 + sorted[sorted.size() / 2] / 80);
  cpu_layout::Costs costs{.cell = tables.cell, .floor_unit = unit, .square_weight = floors.square_weight.value_or(0)};
  PackPlanes(tables, unit, sorted.back(), costs);
  PackFloors(floors, costs);
  for (std::size_t byte = 0; byte < 256; ++byte) {
    for (std::uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) costs.bits[byte][count++] = bit;
    }
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    std::ranges::reverse_copy(tables.metrics[metric], costs.metrics[metric].begin());
    if (tables.metrics[metric] != Tables::Metric()) costs.metric_count = metric + 1;
  }
  return costs;
}

}  // namespace glyphd
