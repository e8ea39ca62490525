// A model in the form that the GPU kernels read.
#pragma once

#include <array>
#include <cstdint>

#include "engine/model/model.h"

namespace glyphd {

// Besides the costs, it makes each record a point whose squared distance from another, in units, is at most their
// score. The levels are 64 of the point's coordinates, and the unit is the largest for which that holds of the cells.
// Each metric adds a place in a plane: as its value rises, the place walks round a square. Near values then lie as far
// apart as a weighted square of their difference, and far ones no further than the diagonal, which suits a cap.
struct DeviceTables {
  static constexpr std::size_t kMetricCosts = 512;

  // Its squared distance from the origin is 127 x high + low.
  struct Place {
    std::int8_t x;
    std::int8_t y;
    std::uint8_t high;
    std::uint8_t low;
  };

  explicit DeviceTables(const Tables& tables);

  std::array<std::array<std::uint16_t, kLevels>, kLevels> cell;
  std::array<std::array<std::uint16_t, kMetricCosts>, kMetrics> metrics{};  // As in Tables, and then a 0
  std::array<std::array<Place, 256>, kMetrics> places{};
  std::uint32_t square_weight;   // w where each cell costs w x its squared difference, else 0
  std::uint32_t units_per_1024;  // How many units make a score of 1,024; 0 where the cells allow no unit
};

// Whether the cells' costs are near enough to squares for those distances to rule out most candidates.
bool DistancesFilterWell(const Tables& tables);

}  // namespace glyphd
