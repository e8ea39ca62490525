#include "engine/opencl/costs.h"

#include <algorithm>
#include <vector>

#include "engine/sieve/floors.h"
#include "engine/sieve/formulas.h"

namespace glyphd {
namespace {

std::uint8_t ClampToByte(int value) { return static_cast<std::uint8_t>(std::clamp(value, 0, 255)); }

// The kernels add four cells in a saturating byte. The near unit is fine enough to keep the small costs that tell good
// matches apart, and the far one coarse enough that four large costs fit.
std::array<std::uint16_t, 2> CellUnits(const Tables& tables) {
  std::vector<std::uint16_t> costs;
  for (const auto& row : tables.cell) costs.insert(costs.end(), row.begin(), row.end());
  std::ranges::sort(costs);
  return {static_cast<std::uint16_t>(1 + costs[costs.size() / 2] / 80),
          static_cast<std::uint16_t>(1 + costs[costs.size() * 7 / 8] / 64)};
}

// Splits a rising floor into ones[min(gap, 15)] + 16 x sixteens[min(gap / 4, 15)] + 256 x hundreds[gap / 16].
layout::Grid<std::uint8_t, 3, 16> SplitFloor(const std::array<std::uint16_t, 256>& floor) {
  layout::Grid<std::uint8_t, 3, 16> parts{};
  auto& [ones, sixteens, hundreds] = parts;
  for (std::size_t step = 0; step < 16; ++step) ones[step] = ClampToByte(floor[step]);
  for (std::size_t step = 1; step < 16; ++step) hundreds[step] = ClampToByte((floor[16 * step] - ones[15]) / 256);
  sixteens.fill(255);
  for (std::size_t gap = 0; gap < floor.size(); ++gap) {
    const int rest = floor[gap] - ones[std::min<std::size_t>(gap, 15)] - 256 * hundreds[gap / 16];
    std::uint8_t& part = sixteens[std::min<std::size_t>(gap / 4, 15)];
    part = std::min(part, ClampToByte(rest / 16));
  }
  return parts;
}

}  // namespace

layout::Costs PackCosts(const Tables& tables) {
  const Floors floors(tables);
  layout::Costs costs{.cell_floors = floors.cell,
                      .metric_floors = floors.metrics,
                      .cell_units = CellUnits(tables),
                      .square_weight = floors.square_weight.value_or(0),
                      .has_metrics = static_cast<std::uint16_t>(HasMetrics(tables))};
  for (std::size_t request = 0; request < kLevels; ++request) {
    for (std::size_t level = 0; level < kLevels; ++level) {
      costs.cell[request][level] = tables.cell[request][level];
      for (const int far : {0, 1}) {
        costs.rows[far][request][level] = ClampToByte(tables.cell[request][level] / costs.cell_units[far]);
      }
      costs.from_low[request][level] = ClampToByte(floors.cell[request][level][kLevels - 1] / costs.cell_units[0]);
      costs.to_high[request][level] = ClampToByte(floors.cell[request][0][level] / costs.cell_units[0]);
    }
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    std::ranges::copy(tables.metrics[metric], costs.metrics[metric].begin());
    costs.gaps[metric] = SplitFloor(floors.metrics[metric]);
  }
  return costs;
}

}  // namespace glyphd
