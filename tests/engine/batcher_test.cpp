#include "engine/batching/batcher.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "glyphd/error.h"

namespace glyphd {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""us;
using std::chrono_literals::operator""s;

constexpr Batcher::Time kStart{100s};
constexpr Batcher::Lane kBook{nullptr, 1};
constexpr Batcher::Lane kOtherBook{nullptr, 2};

// How many requests of each job a batch holds.
using Counts = std::map<Ticket, std::size_t>;

// A batcher, and the scheduler's part: what a batch leaves of a job is added again.
class Queue {
 public:
  // Each request takes `each` to score.
  explicit Queue(const BatchOptions& options, std::chrono::nanoseconds each = std::chrono::nanoseconds(1))
      : batcher(options),
        size_of_([each](Ticket, std::chrono::nanoseconds launch) { return std::max<std::size_t>(1, launch / each); }) {}

  Ticket Add(std::size_t requests, std::uint64_t client = 0, Batcher::Lane lane = kBook, Batcher::Time now = kStart,
             bool deferred = false) {
    jobs_.push_back({.lane = lane, .client = client, .requests = requests, .deferred = deferred, .since = now});
    batcher.Add(jobs_.size() - 1, jobs_.back());
    return jobs_.size() - 1;
  }
  Counts Next(Batcher::Time now = kStart) { return Finish(batcher.TakeReady(now, size_of_), now); }
  Counts Overtake(Batcher::Time now) { return Finish(batcher.TakeOvertaker(now, size_of_), now); }

  Batcher batcher;
  BatchReport::Reason reason{};

 private:
  Counts Finish(const std::optional<Batcher::Batch>& batch, Batcher::Time now) {
    if (!batch) return {};
    reason = batch->reason;
    for (const auto& [ticket, count] : batch->counts) {
      Batcher::Waiting& job = jobs_[ticket];
      job = {job.lane, job.client, job.requests - count, job.deferred, false, now};
      if (job.requests > 0) batcher.Add(ticket, job);
    }
    return {batch->counts.begin(), batch->counts.end()};
  }

  Batcher::SizeOf size_of_;
  std::vector<Batcher::Waiting> jobs_;
};

TEST(Batcher, GivesAFreeDeviceAllThatWaitsInOneLane) {
  Queue queue({});
  const auto first = queue.Add(3, 1);
  const auto other = queue.Add(5, 2, kOtherBook);
  const auto last = queue.Add(7, 3);
  EXPECT_EQ(queue.Next(), (Counts{{first, 3}, {last, 7}}));
  EXPECT_EQ(queue.reason, BatchReport::Reason::kIdle);
  EXPECT_EQ(queue.Next(), (Counts{{other, 5}}));
  EXPECT_EQ(queue.Next(), Counts{});
}

TEST(Batcher, HoldsABatchUntilItsOldestRequestHasWaited) {
  Queue queue({.max_wait = 2ms});
  queue.Add(1, 1);
  queue.Add(1, 2, kBook, kStart + 1ms);
  EXPECT_EQ(queue.Next(kStart + 1999us), Counts{});
  EXPECT_EQ(queue.batcher.NextReady(), kStart + 2ms);
  EXPECT_EQ(queue.Next(kStart + 2ms).size(), 2);
  EXPECT_EQ(queue.reason, BatchReport::Reason::kWaited);
}

TEST(Batcher, DoesNotHoldAFullBatchOrTheRestOfAJobThatHasStarted) {
  Queue queue({.max_batch = 10, .max_wait = 1s});
  const auto job = queue.Add(12);
  EXPECT_EQ(queue.Next(), (Counts{{job, 10}}));
  EXPECT_EQ(queue.reason, BatchReport::Reason::kFull);
  EXPECT_EQ(queue.Next(), (Counts{{job, 2}}));
}

TEST(Batcher, CutsAJobIntoLaunchesOfBoundedTimeButLeavesNoSmallRemnant) {
  Queue queue({.max_batch = 100000, .max_launch = 10ms}, 10us);
  const auto job = queue.Add(2400);
  EXPECT_EQ(queue.Next(), (Counts{{job, 1000}}));
  EXPECT_EQ(queue.Next(), (Counts{{job, 1400}}));
}

TEST(Batcher, TakesTurnsOneRequestAtATimeWhereEachOutlastsALaunch) {
  Queue queue({}, 1s);
  const auto first = queue.Add(1000, 1);
  const auto second = queue.Add(2, 2);
  EXPECT_EQ(queue.Next(), (Counts{{first, 1}}));
  EXPECT_EQ(queue.Next(), (Counts{{second, 1}}));
  EXPECT_EQ(queue.Next(), (Counts{{first, 1}}));
}

TEST(Batcher, SharesABatchEquallyAndGivesWhatOneLeavesToTheOthers) {
  Queue queue({.max_batch = 100});
  const auto large = queue.Add(5000, 1);
  const auto second = queue.Add(5000, 2);
  const auto small = queue.Add(10, 3);
  EXPECT_EQ(queue.Next(), (Counts{{large, 45}, {second, 45}, {small, 10}}));
}

TEST(Batcher, ServesANewcomerBeforeTheClientsOfTheRunningBatch) {
  Queue queue({.max_batch = 100});
  queue.Add(5000, 1);
  queue.Add(5000, 2);
  queue.Next();
  const auto late = queue.Add(9, 3, kOtherBook);
  EXPECT_EQ(queue.Next(), (Counts{{late, 9}}));
}

TEST(Batcher, ShortensLaunchesForAWhileOnceAClientHasWaitedForAnother) {
  Queue queue({.max_batch = 100000, .max_launch = 8ms}, 10us);
  const auto job = queue.Add(90000, 1);
  EXPECT_EQ(queue.Next()[job], 800);
  queue.Add(10, 2);
  EXPECT_EQ(queue.Next(kStart + 8ms)[job], 90);
  EXPECT_EQ(queue.Next(kStart + 2s)[job], 800);
}

TEST(Batcher, LetsOtherClientsOvertakeOnceTheBatchIsOverdue) {
  Queue queue({.max_batch = 1000});
  queue.Add(5000, 1);
  EXPECT_EQ(queue.Overtake(kStart + 1s), Counts{});
  queue.Next();
  const auto other = queue.Add(500, 2);
  EXPECT_EQ(queue.Overtake(kStart + 39ms), Counts{});
  EXPECT_EQ(queue.Overtake(kStart + 40ms), (Counts{{other, 500}}));
  EXPECT_EQ(queue.Overtake(kStart + 1s), Counts{});
}

TEST(Batcher, GivesDeferredJobsShortLaunchesOnceNobodyElseHasHadOneForAWhile) {
  Queue queue({.max_launch = 8ms}, 10us);
  const auto deferred = queue.Add(90000, 1, kBook, kStart, true);
  EXPECT_EQ(queue.Next(kStart - 1ms), (Counts{{deferred, 100}}));
  const auto live = queue.Add(1600, 2);
  EXPECT_EQ(queue.Next(), (Counts{{live, 800}}));
  EXPECT_EQ(queue.Next(kStart + 8ms), (Counts{{live, 800}}));
  EXPECT_EQ(queue.Next(kStart + 16ms), Counts{});
  EXPECT_EQ(queue.batcher.NextReady(), kStart + 16ms + Batcher::kQuietBeforeDeferred);
  EXPECT_EQ(queue.Next(queue.batcher.NextReady()), (Counts{{deferred, 100}}));
  EXPECT_EQ(queue.Next(kStart + 40ms), (Counts{{deferred, 100}}));
  queue.batcher.ServedElsewhere(kStart + 41ms);
  EXPECT_EQ(queue.Next(kStart + 42ms), Counts{});
}

TEST(Batcher, AnswersManySmallDeferredJobsInOneTurnAndExpiresNone) {
  Queue queue({});
  queue.Add(1'000'000'000, 2);
  for (int job = 0; job < 40; ++job) queue.Add(1, 1, kBook, kStart, true);
  for (Ticket ticket = 1; ticket <= 40; ++ticket) EXPECT_EQ(queue.Next(kStart + ticket * 10us), (Counts{{ticket, 1}}));
  queue.Add(1, 1, kBook, kStart, true);
  EXPECT_TRUE(queue.Next(kStart + 5ms).contains(0));
  EXPECT_FALSE(queue.batcher.TakeExpired(kStart + 100s));
}

TEST(Batcher, GivesAllDeferredJobsTogetherOneShortLaunchNowAndThenUnderConstantLoad) {
  Queue queue({.max_launch = 8ms}, 10us);
  for (std::uint64_t client = 1; client <= 9; ++client) queue.Add(90000, client, kBook, kStart, true);
  const auto live = queue.Add(1'000'000, 10);
  Counts served;
  for (auto now = kStart + 1ms; now < kStart + 900ms; now += 10ms) {
    for (const auto& [ticket, count] : queue.Next(now)) served[ticket] += count;
  }
  for (Ticket ticket = 0; ticket < live; ++ticket) EXPECT_EQ(served[ticket], 100);
  EXPECT_EQ(served[live], 81 * 800);
}

TEST(Batcher, ExpiresOnlyJobsThatHaveNotStarted) {
  Queue queue({.max_batch = 10, .max_queue_time = 50ms});
  queue.Add(100);
  const auto behind = queue.Add(100, 0, kBook, kStart + 5ms);
  queue.Next();
  EXPECT_EQ(queue.batcher.NextExpiry(), kStart + 55ms);
  EXPECT_FALSE(queue.batcher.TakeExpired(kStart + 54ms));
  EXPECT_EQ(queue.batcher.TakeExpired(kStart + 55ms), behind);
  EXPECT_FALSE(queue.batcher.TakeExpired(kStart + 1s));
}

TEST(Batcher, RefusesOptionsThatMakeNoSense) {
  EXPECT_THROW(Batcher({.max_batch = 0}), Error);
  EXPECT_THROW(Batcher({.max_launch = 0ms}), Error);
  EXPECT_THROW(Batcher({.max_wait = 2s, .max_queue_time = 1s}), Error);
}

TEST(Batcher, KeepsASmallJobOutOfALongOnesLaunchSoThatItCanOvertake) {
  Queue queue({}, 1us);
  const Ticket large = queue.Add(1'000'000, 1);
  const Ticket small = queue.Add(8, 2);
  EXPECT_EQ(queue.Next(), (Counts{{large, 20000}}));
  EXPECT_EQ(queue.Overtake(kStart + 40ms), (Counts{{small, 8}}));
}

TEST(Batcher, HandsOutEveryRequestOnce) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const std::size_t max_batch = 1 + random() % (round % 2 == 0 ? 4 : 400);
    Queue queue({.max_batch = max_batch}, 1us * (1 + random() % 3000));
    Counts asked;
    Counts lanes;
    Counts given;
    for (int step = 0; step < 60 || !queue.batcher.Empty(); ++step) {
      for (unsigned more = step < 60 ? random() % 3 : 0; more > 0; --more) {
        const std::size_t requests = 1 + random() % 50;
        const std::size_t lane = random() % 3;
        const Ticket ticket = queue.Add(requests, random() % 9, {nullptr, lane});
        asked[ticket] = requests;
        lanes[ticket] = lane;
      }
      if (queue.batcher.Empty()) continue;
      const Counts batch = queue.Next();
      ASSERT_FALSE(batch.empty());
      std::size_t requests = 0;
      for (const auto& [ticket, count] : batch) {
        ASSERT_EQ(lanes[ticket], lanes[batch.begin()->first]);
        given[ticket] += count;
        requests += count;
      }
      ASSERT_LE(requests, max_batch);
    }
    ASSERT_EQ(given, asked);
  }
}

}  // namespace
}  // namespace glyphd
