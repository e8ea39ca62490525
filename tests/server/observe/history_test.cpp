#include "server/observe/history.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace glyphd {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr History::Clock::time_point kHistoryStart{};

TEST(Latencies, EveryDurationFallsBetweenTheEdgesOfItsBucket) {
  for (std::int64_t time = 0; time < 60'000'000'000; time += time / 37 + 1) {
    const std::size_t bucket = Latencies::BucketOf(nanoseconds(time));
    ASSERT_LE(Latencies::StartSeconds(bucket), static_cast<double>(time) / 1e9);
    ASSERT_GT(Latencies::StartSeconds(bucket + 1), static_cast<double>(time) / 1e9);
  }
  EXPECT_EQ(Latencies::BucketOf(nanoseconds(-5)), 0);
  EXPECT_EQ(Latencies::BucketOf(nanoseconds::max()), Latencies::kBuckets - 1);
}

TEST(Latencies, QuantilesAreWithinAnEighthOfTheTruth) {
  std::mt19937 random(7);
  std::lognormal_distribution<double> draw(12, 2);
  Latencies latencies;
  std::vector<double> times(20000);
  for (double& time : times) {
    time = std::ceil(draw(random));
    latencies.Add(nanoseconds(std::llround(time)), 3);
  }
  std::ranges::sort(times);
  EXPECT_EQ(latencies.Count(), 60000);
  for (const double share : {0.5, 0.99, 0.999}) {
    const double truth = times[std::lround(share * 20000) - 1] / 1e9;
    EXPECT_NEAR(*latencies.Quantile(share), truth, truth / 8);
  }
}

TEST(History, AStepHoldsOnlyWhatHappenedInIt) {
  History history(kHistoryStart);
  Latencies latencies;
  latencies.Add(seconds(2), 1);
  history.Add(kHistoryStart + seconds(1), {.requests = 10}, latencies, 7);
  history.Add(kHistoryStart + seconds(3), {.requests = 14}, latencies, 0);

  const std::vector<Stretch> steps = history.After(1);
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].work.requests, 4);
  EXPECT_EQ(steps[0].seconds, 2);
  EXPECT_FALSE(steps[0].p50);
  EXPECT_EQ(history.After(0)[0].queued_records, 7);
  EXPECT_NEAR(*history.Recent().p50, 2, 0.25);
}

TEST(History, ForgetsItsOldestSteps) {
  History history(kHistoryStart);
  for (int second = 1; second <= 1000; ++second) {
    history.Add(kHistoryStart + seconds(second), {.requests = 2.0 * second}, {}, 0);
  }
  EXPECT_EQ(history.After(0).size(), History::kSteps);
  EXPECT_EQ(history.After(0).back().end, 1000);
  EXPECT_EQ(history.Recent().work.requests, 2.0 * History::kRecentSteps);
}

}  // namespace
}  // namespace glyphd
