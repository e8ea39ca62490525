#include <atomic>
#include <sstream>
#include <thread>

#include "tests/client/live/fixture.h"

namespace glyphd::client {
namespace {

using Results = std::vector<Result>;
using Ids = std::vector<std::uint32_t>;

TEST_F(Live, AsksEveryQuestion) {
  Record near = Shade(7);
  near.bound = 2;
  const std::vector<Record> one{near};
  EXPECT_EQ(client.Score("shades", near), (Result{7, 0}));
  EXPECT_EQ(client.Score("shades", near, {.ids = Ids()}), (Result{kNoMatch, 2}));
  EXPECT_EQ(client.Call(Score("shades", one, {.ids = Ids{8, 9}, .labelled = true})), (Results{{8, 1}}));
  EXPECT_EQ(client.Call(Top("shades", 2, one)), (Results{{7, 0}, {6, 1}}));
  EXPECT_EQ(client.Call(Top("shades", 3, one, true)), (Results{{7, 0}, {8, 1}, {kNoMatch, 2}}));
  EXPECT_EQ(client.Call(Within("shades", one)), (std::vector<Results>{{{7, 0}, {6, 1}, {8, 1}}}));
  EXPECT_EQ(client.Call(Scores("shades", one, {.ids = Ids{8, 0, 7}})), (std::vector<std::uint16_t>{1, 2, 0}));
  EXPECT_EQ(client.Call(Score("shades", std::vector<Record>())), Results());
}

TEST_F(Live, MatchesAnImage) {
  const std::vector<std::uint8_t> pixels{255, 0, 0, 255};
  client.Call(Create("images"));
  EXPECT_EQ(client.Call(Match("images", 2, 2, pixels)).id, std::nullopt);
  client.Call(Add("images", std::vector{Shade(0)}, std::vector<std::string>{"blank"}));
  const ImageMatch match = client.Call(Match("images", 2, 2, pixels));
  client.Call(Drop("images"));
  EXPECT_EQ(match.id, 0U);
  EXPECT_EQ(match.label, "blank");
  EXPECT_GT(match.score, 0);
  EXPECT_EQ(match.rival_label, std::nullopt);
}

TEST_F(Live, ChangesALibrary) {
  const Description before = client.Call(Describe("shades"));
  EXPECT_EQ(before.encoder, "by-hand");
  EXPECT_EQ(client.Call(Remove("shades", Ids{3, 99})), 1U);
  client.Call(Relabel("shades", {{2, "two"}, {4, ""}}));
  EXPECT_EQ(client.Call(Labels("shades", Ids{2, 3, 4})), (std::vector<std::optional<std::string>>{"two", {}, ""}));
  EXPECT_EQ(client.Call(Records("shades", Ids{2, 3})), (std::vector<std::optional<Record>>{Shade(2), {}}));

  Record missing = Shade(3);
  missing.bound = 1;
  EXPECT_EQ(client.Call(Learn("shades", std::vector{missing, missing})), (Results{{16, 1}, {16, 0}}));
  client.Call(Remodel("shades", "cell = 'squared'"));
  const Description after = client.Call(Describe("shades"));
  EXPECT_EQ(std::tuple(after.size, after.next_id, after.model), std::tuple(16U, 17U, "cell = 'squared'"));
  EXPECT_EQ(FailureOf([&] { client.Score("shades", missing, {.fingerprint = before.fingerprint}); }), "CHANGED");
}

TEST_F(Live, DumpsAndRestores) {
  std::stringstream dump;
  client.Dump("shades", dump);
  const std::string fingerprint = client.Call(Describe("shades")).fingerprint;
  client.Call(Remove("shades", Ids{1}));
  EXPECT_EQ(FailureOf([&] { client.Restore("shades", dump); }), "ERR");
  dump.clear();
  client.Restore("shades", dump.seekg(0), true);
  EXPECT_EQ(client.Call(Describe("shades")).fingerprint, fingerprint);
}

TEST_F(Live, SendsAnyCommandAndGoesOnAfterAnError) {
  EXPECT_EQ(FailureOf([&] { client.Call(Raw({"FROB"})); }), "ERR");
  EXPECT_EQ(FailureOf([&] { client.Score("absent", Shade(0)); }), "NOLIBRARY");
  EXPECT_EQ(client.Call(Raw({"ECHO", "a\r\nb"})).text, "a\r\nb");
  EXPECT_EQ(client.Call(Libraries()), std::vector<std::string>{"shades"});
  EXPECT_EQ(client.Call(Info()).at("libraries"), "1");
}

TEST_F(Live, GivesEachThreadItsOwnAnswers) {
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (unsigned first = 0; first < 8; ++first) {
    threads.emplace_back([&, first] {
      for (unsigned i = first; i < first + 200; ++i) wrong += client.Score("shades", Shade(i)).id != i % kEntries;
    });
  }
  threads.clear();
  EXPECT_EQ(wrong, 0);
}

TEST_F(Live, SingleRequestsShareBatches) {
  constexpr unsigned kRequests = 20'000;
  const auto batches = [&] { return std::stoull(client.Call(Info()).at("batches_total")); };
  const auto before = batches();
  std::vector<std::future<Result>> answers;
  answers.reserve(kRequests);
  // While the client's thread is held in a callback, the requests gather.
  std::promise<void> all_given;
  client.Start(Ping(), [given = all_given.get_future().share()](const std::exception_ptr&, Reply&&) { given.wait(); });
  for (unsigned i = 0; i < kRequests; ++i) answers.push_back(client.Send(Score("shades", Shade(i))));
  all_given.set_value();
  for (unsigned i = 0; i < kRequests; ++i) ASSERT_EQ(answers[i].get().id, i % kEntries);
  EXPECT_LT(batches() - before, kRequests / 2);
}

TEST_F(Live, ACommandTimesOutWithoutHarmingTheNext) {
  auto hurried = Score("shades", records);
  hurried.timeout = std::chrono::milliseconds(0);
  EXPECT_EQ(FailureOf([&] { client.Call(hurried); }), "CONNECTION");
  EXPECT_EQ(client.Score("shades", Shade(5)).id, 5U);
}

TEST_F(Live, DestroyingAClientFailsWhatWaits) {
  std::future<Done> answer = Client({.address = testing::TempDir() + "glyphd-absent/socket"}).Send(Ping());
  EXPECT_EQ(FailureOf([&] { answer.get(); }), "CONNECTION");
}

}  // namespace
}  // namespace glyphd::client
