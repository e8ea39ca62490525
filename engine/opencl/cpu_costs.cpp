#include "engine/opencl/cpu_costs.h"

#include <algorithm>
#include <vector>

#include "engine/sieve/floors.h"
#include "engine/sieve/formulas.h"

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
    for (std::size_t column = 0; column < 2 * kLevels; ++column) {
      const int cost = tables.cell[column < kLevels ? pair / kLevels : pair % kLevels][column % kLevels];
      int rest = (cost - std::min(cost / unit, kMostInPlane) * unit + step - 1) / step;
      costs.planes[0][pair][column] = (cost - rest * step) / unit;
      for (std::uint16_t plane = 1; rest != 0; ++plane, rest /= kMostInPlane + 1) {
        costs.planes[plane][pair][column] = rest % (kMostInPlane + 1);
        costs.plane_count = std::max<std::uint16_t>(costs.plane_count, plane + 1);
      }
    }
  }
}

// Splits a rising floor into the parts that AddGaps in cpu_boxes.cl adds. The coarser parts take all they can, since
// sums of the finer ones saturate sooner.
cpu_layout::Grid<std::uint8_t, 3, 16> SplitFloor(std::array<std::uint16_t, 256> rest) {
  cpu_layout::Grid<std::uint8_t, 3, 16> parts{};
  const auto take = [&rest](std::array<std::uint8_t, 16>& part, std::size_t gaps_each, int unit, int spared) {
    const auto index = [gaps_each](std::size_t gap) { return std::min<std::size_t>(gap / gaps_each, 15); };
    part.fill(255);
    for (std::size_t gap = 0; gap < rest.size(); ++gap) {
      part[index(gap)] = std::min(part[index(gap)], ClampToByte((rest[gap] - spared) / unit));
    }
    for (std::size_t gap = 0; gap < rest.size(); ++gap) rest[gap] -= unit * part[index(gap)];
  };
  take(parts[2], 8, 256, rest[31]);
  take(parts[1], 2, 16, 0);
  take(parts[0], 1, 1, 0);
  return parts;
}

}  // namespace

cpu_layout::Costs PackCosts(const Tables& tables) {
  const Floors floors(tables);
  const std::vector<int> sorted = SortedCellCosts(tables);
  // Fine enough to keep the small costs that tell good matches apart.
  const auto unit = static_cast<std::uint16_t>(1 + sorted[sorted.size() / 2] / 80);
  cpu_layout::Costs costs{.cell = tables.cell,
                          .floor_unit = unit,
                          .square_weight = floors.square_weight.value_or(0),
                          .has_metrics = static_cast<std::uint16_t>(HasMetrics(tables))};
  PackPlanes(tables, unit, sorted.back(), costs);
  for (std::size_t byte = 0; byte < 256; ++byte) {
    for (std::size_t level = 0; level < kLevels; ++level) {
      costs.floors[byte][level] = ClampToByte(floors.cell[level][byte / kLevels][byte % kLevels] / unit);
    }
    for (std::uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) costs.bits[byte][count++] = bit;
    }
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    std::ranges::reverse_copy(tables.metrics[metric], costs.metrics[metric].begin());
    costs.gaps[metric] = SplitFloor(floors.metrics[metric]);
  }
  return costs;
}

}  // namespace glyphd
