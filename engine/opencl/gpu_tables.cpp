#include "engine/opencl/gpu_tables.h"

#include <algorithm>
#include <bit>
#include <set>
#include <vector>

#include "engine/sieve/formulas.h"

namespace glyphd {
namespace {

constexpr std::uint32_t kMostUnitsPer1024 = 16 * 1024;  // Times any score, it fits 32 bits
constexpr int kWidestSquare = 126;                      // Twice a coordinate fits a signed byte
constexpr int kLargestTerm = 740;  // 64 of a candidate's fit the digits that gpu_dot.cl has for them

// The cells' part of DeviceTables.
struct CellBound {
  using Terms = std::array<std::int32_t, kLevels>;

  [[nodiscard]] int Product(std::size_t request, std::size_t candidate) const {
    return bit_weight == 0 ? 2 * request * candidate : bit_weight * std::popcount(bits[request] & bits[candidate]);
  }

  // Makes the terms as large as the costs allow, starting from those that would make the bound a distance.
  void Fit(const Tables& tables) {
    const auto most = [&](std::size_t request, std::size_t candidate) {
      return static_cast<int>(tables.cell[request][candidate] * units_per_1024 / 1024) + Product(request, candidate);
    };
    for (std::size_t level = 0; level < kLevels; ++level) {
      int lopsided = 0;
      for (std::size_t other = 0; other < kLevels; ++other) lopsided += most(other, level) - most(level, other);
      candidate_terms[level] = (Product(level, level) + lopsided / int{kLevels}) / 2;
    }
    const auto [lowest, highest] = std::ranges::minmax(candidate_terms);
    for (int& term : candidate_terms) term = std::clamp(term - (lowest + highest) / 2, -kLargestTerm, kLargestTerm);
    request_terms.fill(INT32_MAX);
    ForEachPair(
        [&](auto q, auto c) { request_terms[q] = std::min(request_terms[q], most(q, c) - candidate_terms[c]); });
    candidate_terms.fill(kLargestTerm);
    ForEachPair(
        [&](auto q, auto c) { candidate_terms[c] = std::min(candidate_terms[c], most(q, c) - request_terms[q]); });

    // Near matches decide, and they differ by a few levels at most.
    double bound = 0;
    double cost = 0;
    ForEachPair([&](auto q, auto c) {
      const double weight = 1U << (kLevels - (std::max(q, c) - std::min(q, c)));
      bound += weight * (request_terms[q] + candidate_terms[c] - Product(q, c)) * 1024 / units_per_1024;
      cost += weight * tables.cell[q][c];
    });
    closeness = cost > 0 ? bound / cost : 0;
  }

  static void ForEachPair(const auto& visit) {
    for (std::size_t request = 0; request < kLevels; ++request) {
      for (std::size_t candidate = 0; candidate < kLevels; ++candidate) visit(request, candidate);
    }
  }

  std::array<std::uint32_t, kLevels> bits{};
  std::uint32_t bit_weight = 0;
  std::uint32_t units_per_1024 = 0;
  Terms request_terms{};
  Terms candidate_terms{};
  double closeness = 0;  // The share of the costs that the bound reaches
};

// Tries each code, with each unit that makes the distance between some two levels equal to their cost.
CellBound ClosestBound(const Tables& tables, CellProduct product) {
  CellBound gauge{.bit_weight = 128};  // A level of n has n bits, so two levels differ in as many as they are apart
  CellBound binary{.bit_weight = 128};
  for (std::uint32_t level = 0; level < kLevels; ++level) {
    gauge.bits[level] = (1U << level) - 1;
    binary.bits[level] = level;
  }
  CellBound best;
  for (const CellBound& kind :
       product == CellProduct::kOfBits ? std::vector{gauge, binary} : std::vector<CellBound>(1)) {
    std::set<std::uint32_t> units = {1024};
    CellBound::ForEachPair([&](auto q, auto c) {
      const std::uint32_t distance = (kind.Product(q, q) + kind.Product(c, c)) / 2 - kind.Product(q, c);
      const std::uint32_t both_ways = tables.cell[q][c] + tables.cell[c][q];
      if (q < c && both_ways > 0) units.insert((2 * 1024 * distance + both_ways - 1) / both_ways);
    });
    for (const std::uint32_t each : units) {
      CellBound bound = kind;
      for (bound.units_per_1024 = each; bound.units_per_1024 > kMostUnitsPer1024 && bound.bit_weight > 2;) {
        bound.units_per_1024 = (bound.units_per_1024 + 1) / 2;
        bound.bit_weight /= 2;
      }
      if (bound.units_per_1024 > kMostUnitsPer1024) continue;
      bound.Fit(tables);
      if (best.units_per_1024 == 0 || bound.closeness > best.closeness) best = bound;
    }
  }
  return best;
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

DeviceTables::DeviceTables(const Tables& tables, CellProduct product)
    : cell(tables.cell), square_weight(SquareWeight(tables).value_or(0)) {
  const CellBound bound = ClosestBound(tables, product);
  level_bits = bound.bits;
  request_terms = bound.request_terms;
  candidate_terms = bound.candidate_terms;
  bit_weight = bound.bit_weight;
  units_per_1024 = bound.units_per_1024;
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    std::ranges::copy(tables.metrics[metric], metrics[metric].begin());
    const SquareWalk walk = WalkFor(tables.metrics[metric], units_per_1024);
    for (int value = 0; value <= kMaxDifference; ++value) places[metric][value] = walk.At(value);
  }
}

std::optional<CellProduct> ProductFor(const Tables& tables) {
  constexpr double kLeastCloseness = 0.5;
  if (SquareWeight(tables) > 0) return CellProduct::kOfLevels;
  const double of_levels = ClosestBound(tables, CellProduct::kOfLevels).closeness;
  const double of_bits = ClosestBound(tables, CellProduct::kOfBits).closeness;
  if (std::max(of_levels, of_bits) < kLeastCloseness) return std::nullopt;
  return of_levels >= of_bits ? CellProduct::kOfLevels : CellProduct::kOfBits;
}

}  // namespace glyphd
