#include "engine/batching/router.h"

#include <algorithm>
#include <bit>

namespace glyphd {
namespace {

// What a pair costs where the sieve skips nothing, until a kind of work has been measured.
constexpr Router::Duration kGuessOnDevice{2};
constexpr Router::Duration kGuessOnHost{20};
constexpr double kMostGrowth = 16;
constexpr double kLaunchPerFixedCost = 4;
// However quick the last launch was, the sieve may fail on the next, which must not be taken for a hung device.
constexpr double kMostPairs = 0x1p33;
constexpr std::size_t kMostCosts = 4096;

}  // namespace

// Sizes are told apart by doublings, and bounds by half doublings.
Router::Key Router::KeyFor(const Load& load, Place place) {
  return {load.library, load.question, std::bit_width(load.pairs_each),
          std::bit_width(std::uint64_t{load.mean_bound} * load.mean_bound), place};
}

Router::Cost Router::CostOf(const Load& load, Place place) const {
  const auto known = costs_.find(KeyFor(load, place));
  return known != costs_.end() ? known->second : Cost{place == Place::kDevice ? kGuessOnDevice : kGuessOnHost};
}

std::size_t Router::LaunchSize(const Load& load, Place place, Duration target) const {
  const Cost cost = CostOf(load, place);
  const double pairs = std::min(std::max(target, kLaunchPerFixedCost * cost.fixed) / cost.each_pair,
                                cost.halve_next ? cost.earlier_pairs / 2 : kMostPairs);
  return std::max<std::size_t>(1, static_cast<std::uint64_t>(pairs) / load.pairs_each);
}

void Router::Measured(const Load& load, Place place, std::size_t requests, Duration elapsed, Duration max_launch) {
  if (costs_.size() >= kMostCosts) costs_.clear();
  Cost& cost = costs_.try_emplace(KeyFor(load, place), CostOf(load, place)).first->second;
  const auto pairs = static_cast<double>(requests * load.pairs_each);

  // The fixed cost is where the line through two launches of very different sizes meets zero requests. No launch is
  // shorter than that, which undoes what one slow launch might suggest.
  cost.halve_next = false;
  if (pairs >= 2 * cost.earlier_pairs || 2 * pairs <= cost.earlier_pairs) {
    cost.fixed = elapsed - pairs * (elapsed - cost.earlier_time) / (pairs - cost.earlier_pairs);
    cost.earlier_pairs = pairs;
    cost.earlier_time = elapsed;
  } else if (place == Place::kDevice && elapsed > max_launch / 2) {
    // A fixed cost near the target would keep launches at one size for ever. So one is halved, ever more seldom.
    ++cost.alike;
    cost.halve_next = cost.alike > 1 && std::has_single_bit(cost.alike);
  }
  std::shift_right(cost.latest.begin(), cost.latest.end(), 1);
  cost.latest.front() = elapsed;
  cost.fixed = place == Place::kHost ? Duration() : std::clamp(cost.fixed, Duration(), std::ranges::min(cost.latest));

  // A short launch is mostly fixed cost. It can show that longer ones are safe, but not that they are not.
  cost.each_pair = elapsed > max_launch / 4
                       ? std::clamp(cost.each_pair, (elapsed - cost.fixed) / pairs, elapsed / pairs)
                       : std::min(cost.each_pair, std::max(elapsed, max_launch / kMostGrowth) / pairs);
}

}  // namespace glyphd
