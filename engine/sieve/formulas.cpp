#include "engine/sieve/formulas.h"

#include <bit>

namespace glyphd {
namespace {

template <typename Formula>
bool CellsFollow(const Tables& tables, Formula formula) {
  for (unsigned request = 0; request < kLevels; ++request) {
    for (unsigned candidate = 0; candidate < kLevels; ++candidate) {
      if (tables.cell[request][candidate] != formula(request, candidate)) return false;
    }
  }
  return true;
}

}  // namespace

bool HasMetrics(const Tables& tables) { return tables.metrics != Tables().metrics; }

std::optional<std::uint16_t> SquareWeight(const Tables& tables) {
  const std::uint16_t weight = tables.cell[0][1];
  const auto square = [weight](unsigned left, unsigned right) { return weight * (left - right) * (left - right); };
  return CellsFollow(tables, square) ? std::optional(weight) : std::nullopt;
}

bool IsHamming(const Tables& tables) {
  return !HasMetrics(tables) &&
         CellsFollow(tables, [](unsigned left, unsigned right) { return std::popcount(left ^ right); });
}

}  // namespace glyphd
