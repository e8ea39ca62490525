#include "server/observe/load.h"

#include <gtest/gtest.h>

#include "server/observe/ledger.h"

namespace glyphd {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

constexpr double kSlowSeconds = 0.1;

// A second of 20 questions, each of which has one turn.
UsageRow Asking(std::uint64_t client, const char* library, double busy, microseconds wait, microseconds latency,
                double records = 100) {
  UsageRow row{.client = {client, "here", "job" + std::to_string(client)},
               .library = library,
               .usage = {20 * records, busy, 20, 20 * InSeconds(wait)}};
  row.usage.latencies.Add(latency, 20);
  return row;
}

Load Steadily(LoadMeter& meter, const std::vector<UsageRow>& step) {
  Load load;
  for (std::size_t second = 0; second < LoadMeter::kSteps; ++second) load = meter.Add(step, 1, kSlowSeconds);
  return load;
}

BatchReport BatchOf(std::string_view library, std::vector<BatchReport::Share> shares, milliseconds scoring) {
  return {.reason = BatchReport::Reason::kIdle, .library = library, .shares = std::move(shares), .scoring = scoring};
}

TEST(LoadMeter, NamesTheLibraryAndTheClientBehindARiseThatIsUnderTheSlowLimit) {
  LoadMeter meter;
  EXPECT_EQ(Steadily(meter, {Asking(1, "book", 0.02, {}, microseconds(1200))}).state, "");
  const Load load = Steadily(meter, {Asking(1, "book", 0.02, milliseconds(92), milliseconds(93)),
                                     Asking(2, "archive", 0.95, {}, milliseconds(48))});
  EXPECT_EQ(load.state, "slow");
  EXPECT_EQ(load.reason,
            "Questions on book from job1 (client 1 at here) take 94.2 ms, up from 1.23 ms.\n"
            "Library archive has 95% of the device's time, and its heaviest user is job2 (client 2 at here).");
  EXPECT_EQ(Steadily(meter, {Asking(1, "book", 0.02, {}, microseconds(1200))}).state, "");
  EXPECT_TRUE(Steadily(meter, {}).clients.empty());
}

TEST(LoadMeter, AClientThatNeverKnewBetterIsSlowWhereItMostlyWaitsForOthers) {
  std::vector<UsageRow> step{Asking(1, "book", 0.001, milliseconds(9), milliseconds(10))};
  for (std::uint64_t client = 2; client < 20; ++client)
    step.push_back(Asking(client, "big", 0.05, {}, milliseconds(3)));
  LoadMeter meter;
  const Load load = Steadily(meter, step);
  ASSERT_EQ(load.clients.size(), LoadMeter::kMostClients);
  EXPECT_EQ(load.clients.at(*load.slowed).client.id, 1);
  EXPECT_NEAR(load.libraries.front().usage.busy_seconds / load.seconds, 0.9, 1e-9);
}

TEST(LoadMeter, ShowsTheConnectionsOfAProcessAsOneRow) {
  std::vector<UsageRow> step{Asking(1, "book", 0.2, {}, milliseconds(1))};
  for (std::uint64_t client = 2; client <= 31; ++client) {
    step.push_back(Asking(client, "book", client == 9 ? 0.03 : 0.02, {}, milliseconds(1)));
    step.back().client = {client, "10.0.0.7:" + std::to_string(5000 + client), "pool:42"};
  }
  LoadMeter meter;
  const Load load = Steadily(meter, step);
  ASSERT_EQ(load.clients.size(), 2);
  EXPECT_EQ(load.clients[0].connections, 30);
  EXPECT_NEAR(load.Share(load.clients[0].usage.busy_seconds), 0.61, 1e-9);
  EXPECT_TRUE(load.reason.ends_with("its heaviest user is pool:42 (client 9 at 10.0.0.7:5009).")) << load.reason;
}

TEST(LoadMeter, LargerQuestionsAndAClientsOwnQueueAreNoSlowdown) {
  LoadMeter meter;
  Steadily(meter, {Asking(1, "book", 0.02, {}, milliseconds(1))});
  EXPECT_EQ(Steadily(meter, {Asking(1, "book", 0.4, {}, milliseconds(20), 5000)}).state, "");
  EXPECT_EQ(Steadily(meter, {Asking(2, "book", 0.9, milliseconds(95), milliseconds(96))}).state, "busy");
  EXPECT_EQ(Steadily(meter, {Asking(3, "book", 0.1, {}, milliseconds(120))}).state, "slow");
}

TEST(LoadMeter, SharesAddUpToOneWhereTheHostScoresBesideTheDevice) {
  LoadMeter meter;
  const Load load =
      Steadily(meter, {Asking(1, "book", 0.25, {}, milliseconds(1)), Asking(2, "archive", 1, {}, milliseconds(50))});
  EXPECT_NEAR(load.Share(load.clients.at(0).usage.busy_seconds), 0.8, 1e-9);
  EXPECT_NEAR(load.Share(load.clients.at(1).usage.busy_seconds), 0.2, 1e-9);
}

TEST(Ledger, SharesABatchByRequestsAndCountsEachRequestOnce) {
  Ledger ledger(1);
  ledger.Name({1});
  ledger.Name({2});
  ledger.Scored(BatchOf("book", {{1, 30, true, milliseconds(5)}, {2, 10, false}}, milliseconds(100)));
  EXPECT_NEAR(ledger.Find(1).usage.busy_seconds, 0.075, 1e-9);
  EXPECT_NEAR(ledger.Find(1).usage.queue_seconds, 0.005, 1e-9);
  EXPECT_NEAR(ledger.Find(2).usage.busy_seconds, 0.025, 1e-9);
  EXPECT_EQ(ledger.Find(2).usage.requests, 0);
}

TEST(Ledger, BriefConnectionsShowAsOneAndAreForgotten) {
  Ledger ledger(1);
  for (std::uint64_t client = 1; client <= 100; ++client) {
    ledger.Name({client});
    ledger.Scored(BatchOf("book", {{client, 1, true}}, milliseconds(client == 7 ? 300 : 1)));
    ledger.Close(client);
  }
  const std::vector<UsageRow> rows = ledger.EndStep({});
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].client.id, 7);
  EXPECT_EQ(rows[1].usage.requests, 99);
  EXPECT_EQ(ledger.Find(7).client.id, Ledger::kGone);
}

TEST(Ledger, OnlyAHeavyLoadTakesTheSeriesOfAnotherLibrary) {
  Ledger ledger(2);
  for (const char* library : {"a", "b", "c"}) ledger.Scored(BatchOf(library, {{0, 1, true}}, milliseconds(1)));
  ledger.EndStep({});
  ledger.Promote({{"c", 0.01}});
  EXPECT_FALSE(ledger.ReadSeries().contains("c"));
  ledger.Promote({{"a", 0.1}, {"c", 0.8}});
  const Ledger::Series series = ledger.ReadSeries();
  EXPECT_TRUE(series.contains("a") && !series.contains("b") && series.contains("c"));
  EXPECT_EQ(series.at(Ledger::kOtherLibraries).requests, 1);
}

}  // namespace
}  // namespace glyphd
