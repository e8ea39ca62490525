#include "engine/batching/batcher.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace glyphd {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""us;
using std::chrono_literals::operator""s;

constexpr Batcher::Time kStart{100s};
constexpr Batcher::Lane kBook{nullptr, 1};
constexpr Batcher::Lane kOtherBook{nullptr, 2};

// How many requests of each job a batch holds.
using Counts = std::map<Batcher::Ticket, std::size_t>;

Batcher::Order Requests(std::size_t count, std::uint64_t client = 0, Batcher::Lane lane = kBook) {
  return {.lane = lane, .client = client, .requests = count};
}

std::optional<Batcher::Batch> Next(Batcher& batcher, Batcher::Time now = kStart, Batcher::Pace pace = {}) {
  return batcher.TakeReady(now, [&](Batcher::Ticket /*job*/) { return pace; });
}

Counts CountsOf(const std::optional<Batcher::Batch>& batch) {
  Counts counts;
  if (!batch) return counts;
  for (const Batcher::Piece& piece : batch->pieces) counts[piece.ticket] = piece.count;
  return counts;
}

TEST(Batcher, GivesAFreeDeviceAllThatWaitsInOneLane) {
  Batcher batcher({});
  const auto first = batcher.Add(Requests(3, 1), kStart);
  const auto other = batcher.Add(Requests(5, 2, kOtherBook), kStart);
  const auto last = batcher.Add(Requests(7, 3), kStart);
  const auto batch = Next(batcher);
  EXPECT_EQ(CountsOf(batch), (Counts{{first, 3}, {last, 7}}));
  EXPECT_EQ(batch->reason, BatchReport::Reason::kIdle);
  EXPECT_EQ(CountsOf(Next(batcher)), (Counts{{other, 5}}));
  EXPECT_FALSE(Next(batcher));
}

TEST(Batcher, LimitsThePairsInABatchHoweverQuickTheLastWas) {
  Batcher batcher({});
  const auto job = batcher.Add({.lane = kBook, .requests = 100000, .pairs_each = 1 << 20}, kStart);
  EXPECT_EQ(CountsOf(Next(batcher)), (Counts{{job, 8192}}));
}

TEST(Batcher, HoldsABatchUntilItsOldestRequestHasWaited) {
  Batcher batcher({.max_wait = 2ms});
  batcher.Add(Requests(1, 1), kStart);
  batcher.Add(Requests(1, 2), kStart + 1ms);
  EXPECT_FALSE(Next(batcher, kStart + 1999us));
  EXPECT_EQ(batcher.NextReady(), kStart + 2ms);
  const auto batch = Next(batcher, kStart + 2ms);
  EXPECT_EQ(CountsOf(batch).size(), 2);
  EXPECT_EQ(batch->reason, BatchReport::Reason::kWaited);
  EXPECT_EQ(batch->oldest, kStart);
}

TEST(Batcher, DoesNotHoldAFullBatchOrTheRestOfAJobThatHasStarted) {
  Batcher batcher({.max_batch = 10, .max_wait = 1s});
  const auto job = batcher.Add(Requests(12), kStart);
  const auto batch = Next(batcher);
  EXPECT_EQ(CountsOf(batch), (Counts{{job, 10}}));
  EXPECT_EQ(batch->reason, BatchReport::Reason::kFull);
  EXPECT_EQ(CountsOf(Next(batcher)), (Counts{{job, 2}}));
}

TEST(Batcher, CutsAJobIntoLaunchesOfBoundedTimeButLeavesNoSmallRemnant) {
  Batcher batcher({.max_batch = 100000, .max_launch = 10ms});
  const auto job = batcher.Add(Requests(2400), kStart);
  EXPECT_EQ(CountsOf(Next(batcher, kStart, 10us)), (Counts{{job, 1000}}));
  EXPECT_EQ(CountsOf(Next(batcher, kStart, 10us)), (Counts{{job, 1400}}));
}

TEST(Batcher, SendsTheMainJobAsOneLaunchByDefault) {
  Batcher batcher({});
  const auto job = batcher.Add(Requests(78000), kStart);
  EXPECT_EQ(CountsOf(Next(batcher, kStart, Batcher::Pace(25ms) / 78000)), (Counts{{job, 78000}}));
}

TEST(Batcher, StillBatchesWhereEachRequestOutlastsALaunch) {
  Batcher batcher({});
  const auto job = batcher.Add(Requests(1000), kStart);
  EXPECT_EQ(CountsOf(Next(batcher, kStart, 1s)), (Counts{{job, Batcher::kSmallestCut}}));
}

TEST(Batcher, SharesABatchEquallyAndGivesWhatOneLeavesToTheOthers) {
  Batcher batcher({.max_batch = 100});
  const auto large = batcher.Add(Requests(5000, 1), kStart);
  const auto second = batcher.Add(Requests(5000, 2), kStart);
  const auto small = batcher.Add(Requests(2, 3), kStart);
  EXPECT_EQ(CountsOf(Next(batcher)), (Counts{{large, 49}, {second, 49}, {small, 2}}));
}

TEST(Batcher, ServesANewcomerBeforeTheClientsOfTheRunningBatch) {
  Batcher batcher({.max_batch = 100});
  batcher.Add(Requests(5000, 1), kStart);
  batcher.Add(Requests(5000, 2), kStart);
  Next(batcher);
  const auto lone = batcher.Add(Requests(1, 3, kOtherBook), kStart);
  EXPECT_EQ(CountsOf(Next(batcher)), (Counts{{lone, 1}}));
}

TEST(Batcher, ShortensLaunchesForAWhileOnceAClientHasWaitedForAnother) {
  Batcher batcher({.max_batch = 100000, .max_launch = 8ms});
  const auto job = batcher.Add(Requests(90000, 1), kStart);
  EXPECT_EQ(CountsOf(Next(batcher, kStart, 10us))[job], 800);
  batcher.Add(Requests(1, 2), kStart);
  EXPECT_EQ(CountsOf(Next(batcher, kStart + 8ms, 10us))[job], 99);
  EXPECT_EQ(CountsOf(Next(batcher, kStart + 2s, 10us))[job], 800);
}

TEST(Batcher, LetsOnlyALoneRequestOvertakeAndOnlyARunningBatch) {
  Batcher batcher({});
  batcher.Add({.lane = kBook, .client = 1, .requests = 1, .may_overtake = true}, kStart);
  EXPECT_FALSE(batcher.TakeOvertaker(kStart + 1s));
  Next(batcher);
  batcher.Add({.lane = kBook, .client = 2, .requests = 500, .may_overtake = true}, kStart);
  batcher.Add({.lane = kBook, .client = 3, .requests = 1, .may_overtake = false}, kStart);
  const auto lone = batcher.Add({.lane = kBook, .client = 4, .requests = 1, .may_overtake = true}, kStart);
  EXPECT_EQ(batcher.NextAlarm(), kStart + Batcher::kPatience);
  EXPECT_FALSE(batcher.TakeOvertaker(kStart));
  EXPECT_EQ(CountsOf(batcher.TakeOvertaker(kStart + Batcher::kPatience)), (Counts{{lone, 1}}));
  EXPECT_FALSE(batcher.TakeOvertaker(kStart + 1s));
}

TEST(Batcher, KeepsShortTheBatchThatALoneRequestJoins) {
  Batcher batcher({.max_batch = 100000, .max_launch = 8ms});
  const auto job = batcher.Add(Requests(90000, 1), kStart);
  const auto lone = batcher.Add({.lane = kBook, .client = 2, .requests = 1, .may_overtake = true}, kStart);
  EXPECT_EQ(CountsOf(Next(batcher, kStart, 10us)), (Counts{{job, 99}, {lone, 1}}));
  EXPECT_EQ(CountsOf(Next(batcher, kStart, 10us)), (Counts{{job, 800}}));
}

TEST(Batcher, ExpiresOnlyJobsThatHaveNotStarted) {
  Batcher batcher({.max_batch = 10, .max_queue_time = 50ms});
  batcher.Add(Requests(100), kStart);
  const auto behind = batcher.Add(Requests(100), kStart + 5ms);
  Next(batcher);
  EXPECT_EQ(batcher.NextAlarm(), kStart + 55ms);
  EXPECT_FALSE(batcher.TakeExpired(kStart + 54ms));
  EXPECT_EQ(batcher.TakeExpired(kStart + 55ms), behind);
  EXPECT_FALSE(batcher.TakeExpired(kStart + 1s));
}

TEST(Batcher, RefusesOptionsThatMakeNoSense) {
  EXPECT_THROW(Batcher({.max_batch = 0}), Error);
  EXPECT_THROW(Batcher({.max_launch = 0ms}), Error);
  EXPECT_THROW(Batcher({.max_wait = 2s, .max_queue_time = 1s}), Error);
}

TEST(Batcher, HandsOutEveryRequestOnceAndInOrder) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const std::size_t max_batch = 1 + random() % (round % 2 == 0 ? 4 : 400);
    Batcher batcher({.max_batch = max_batch});
    std::map<Batcher::Ticket, Batcher::Order> orders;
    Counts given;
    for (int step = 0; step < 60 || !batcher.Empty(); ++step) {
      for (unsigned more = step < 60 ? random() % 3 : 0; more > 0; --more) {
        const Batcher::Order order{{nullptr, random() % 3}, random() % 9, random() % 50, 1 + random() % 100};
        orders[batcher.Add(order, kStart)] = order;
      }
      if (batcher.Empty()) continue;
      const auto batch = Next(batcher, kStart, 1us * (random() % 30));
      ASSERT_TRUE(batch && !batch->pieces.empty());
      std::size_t requests = 0;
      for (const Batcher::Piece& piece : batch->pieces) {
        ASSERT_EQ(orders[piece.ticket].lane, orders[batch->pieces.front().ticket].lane);
        ASSERT_EQ(piece.first, given[piece.ticket]);
        given[piece.ticket] += piece.count;
        requests += piece.count;
      }
      ASSERT_LE(requests, max_batch);
    }
    ASSERT_EQ(given.size(), orders.size());
    for (const auto& [ticket, order] : orders) ASSERT_EQ(given[ticket], order.requests);
  }
}

}  // namespace
}  // namespace glyphd
