// The least that a model can charge over a range of values: what makes the sieve's bounds exact for any tables.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/model/model.h"

namespace glyphd {

struct Floors {
  explicit Floors(const Tables& tables);

  // [request level][low][high]: the least cost of a candidate level from low to high.
  std::array<std::array<std::array<std::uint16_t, kLevels>, kLevels>, kLevels> cell{};
  // [metric][gap]: the least cost of a difference of at least that size, either way. At 0 it is 0, since the metric
  // may be unknown.
  std::array<std::array<std::uint16_t, kMaxDifference + 1>, kMetrics> metrics{};
  std::optional<std::uint16_t> square_weight;  // Where the least costs need no table
};

}  // namespace glyphd
