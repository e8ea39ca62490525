#include "engine/batching/router.h"

#include <gtest/gtest.h>

#include <functional>
#include <vector>

namespace glyphd {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""us;

constexpr Router::Load kLargeBook{.pairs_each = 65536, .mean_bound = 65535};

// The lengths of the launches that a job is cut into, where `time_of` gives the time that so many requests take.
std::vector<Router::Duration> Cut(Router& router, const Router::Load& load, std::size_t requests,
                                  const std::function<Router::Duration(double)>& time_of) {
  std::vector<Router::Duration> launches;
  while (requests > 0) {
    const std::size_t count = std::min(requests, router.LaunchSize(load, Place::kDevice, 20ms));
    launches.push_back(time_of(static_cast<double>(count)));
    router.Measured(load, Place::kDevice, count, launches.back(), 20ms);
    requests -= count;
  }
  return launches;
}

TEST(Router, SoonReachesLaunchesOfTheTargetAndRemembersThem) {
  Router router;
  const auto time_of = [](double requests) { return 40us + requests * 1us; };
  EXPECT_LE(Cut(router, kLargeBook, 78000, time_of).size(), 7);
  const auto again = Cut(router, kLargeBook, 78000, time_of);
  EXPECT_LE(again.size(), 5);
  for (const auto launch : again) EXPECT_LE(launch, 21ms);
}

TEST(Router, DoesNotTrustARateThatWasMeasuredWithOtherBounds) {
  Router router;
  Cut(router, {.pairs_each = 8 * 650000, .mean_bound = 1}, 100000, [](double requests) { return requests * 1us; });
  const Router::Load loose{.pairs_each = 8 * 650000, .mean_bound = 65535};
  for (const auto launch : Cut(router, loose, 60, [](double requests) { return requests * 15ms; })) {
    EXPECT_LE(launch, 20ms);
  }
}

TEST(Router, DoesNotCollapseWhereSmallerLaunchesAreNoShorter) {
  for (const auto fixed : {5ms, 15ms, 19ms, 20ms, 23ms, 200ms}) {
    Router router;
    const auto time_of = [fixed](double requests) { return fixed + requests * 1us; };
    Cut(router, kLargeBook, 78000, time_of);
    Router::Duration total{};
    for (const auto launch : Cut(router, kLargeBook, 78000, time_of)) total += launch;
    EXPECT_LE(total, 1.4 * time_of(78000));
  }
}

TEST(Router, FindsAFixedCostThatIsAsLongAsTheTarget) {
  for (const auto fixed : {19800us, 20000us, 20200us}) {
    Router router;
    EXPECT_LE(Cut(router, kLargeBook, 78000, [fixed](double) { return fixed; }).size(), 12);
  }
}

TEST(Router, DoesNotTakeOneSlowLaunchForAFixedCost) {
  Router router;
  const auto time_of = [](double requests) { return requests * 1us; };
  Cut(router, kLargeBook, 78000, time_of);
  router.Measured(kLargeBook, Place::kDevice, 500, 900ms, 20ms);
  for (const auto launch : Cut(router, kLargeBook, 200000, time_of)) EXPECT_LE(launch, 21ms);
}

TEST(Router, LimitsThePairsInALaunchHoweverQuickTheLastWas) {
  Router router;
  const Router::Load load{.pairs_each = 1U << 20U};
  Cut(router, load, 1000000, [](double) { return 1us; });
  EXPECT_EQ(router.LaunchSize(load, Place::kDevice, 20ms), 8192);
}

}  // namespace
}  // namespace glyphd
