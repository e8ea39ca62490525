#include "glyphd/matcher.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <future>
#include <random>
#include <sstream>
#include <thread>

namespace glyphd {
namespace {

using Results = std::vector<Result>;
using IdLists = std::vector<std::vector<std::uint32_t>>;

// Under the model "absolute", two of these score the difference of their levels.
std::vector<Record> AtLevels(std::initializer_list<unsigned> levels, std::uint16_t bound = kLoosestBound) {
  std::vector<Record> records;
  for (const unsigned level : levels) records.emplace_back(Record{.bound = bound}).SetLevel(0, level);
  return records;
}

Matcher FourEntries(const char* backend) {
  Matcher matcher({.model = "cell = 'absolute'", .backend = backend});
  matcher.Add(AtLevels({1, 2, 6, 9}), std::vector<std::string>{"a", "a", "", "b"});
  return matcher;
}

// No sieve can skip any of these.
std::vector<Record> Noise(std::size_t count, unsigned seed, std::uint16_t bound = kLoosestBound) {
  std::mt19937 random(seed);
  std::vector<Record> records(count, {.bound = bound});
  for (Record& record : records) {
    for (std::uint8_t& pair : record.cells) pair = static_cast<std::uint8_t>(random());
  }
  return records;
}

TEST(Matcher, AnswersEveryQuestionByLaunches) {
  const Matcher matcher = FourEntries("opencl");
  EXPECT_EQ(matcher.Score(AtLevels({0, 7})), (Results{{0, 1}, {2, 1}}));
  EXPECT_EQ(matcher.Score(AtLevels({7}), {.labelled = true}), (Results{{3, 2}}));
  EXPECT_EQ(matcher.Top(AtLevels({0}), 2), (Results{{0, 1}, {1, 2}}));
  EXPECT_EQ(matcher.Top(AtLevels({0}, 7), 3, true), (Results{{0, 1}, {2, 6}, {kNoMatch, 7}}));
  EXPECT_EQ(matcher.Within(AtLevels({2, 15, 9}, 2)), (std::vector<Results>{{{1, 0}, {0, 1}}, {}, {{3, 0}}}));
  EXPECT_EQ(matcher.Scores(AtLevels({2}, 5)), (std::vector<std::uint16_t>{1, 0, 4, 5}));
  EXPECT_GE(matcher.Describe().launches, 5U);
}

TEST(Matcher, LeavesOutMatchesPastTheMargin) {
  const Matcher matcher = FourEntries("host");
  EXPECT_EQ(matcher.Top(AtLevels({0}), 3, false, {}, 4), (Results{{0, 1}, {1, 2}, {}}));
  EXPECT_EQ(matcher.Top(AtLevels({0}), 3, false, {}, 5), (Results{{0, 1}, {1, 2}, {2, 6}}));
  EXPECT_EQ(matcher.Top(AtLevels({4}), 3, true, {}, 0), (Results{{1, 2}, {2, 2}, {}}));
}

TEST(Matcher, AmendsWhollyOrNotAtAllAndAPinnedViewSeesNoneOfIt) {
  Matcher matcher = FourEntries("host");
  const auto pinned = matcher.Pin();
  const std::string revision = matcher.Describe().revision;
  const Amendment amendment{AtLevels({0}), {"c"}, {0}, {{"page", "4"}}, revision};
  Amendment faulty = amendment;
  faulty.notes[""] = "no name";
  EXPECT_THROW(matcher.Amend(faulty), Error);
  EXPECT_EQ(matcher.Describe().revision, revision);

  EXPECT_EQ(matcher.Amend(amendment), 4U);
  EXPECT_THROW(matcher.Amend(amendment), Error);
  EXPECT_EQ(matcher.Top(AtLevels({0}), 2), (Results{{4, 0}, {1, 2}}));
  EXPECT_EQ(matcher.Notes(), amendment.notes);
  EXPECT_EQ(pinned->Top(AtLevels({0}), 2), (Results{{0, 1}, {1, 2}}));
  EXPECT_EQ(pinned->Describe().revision, revision);
  EXPECT_TRUE(pinned->Notes().empty() && pinned->LabelOf(0) == "a");
}

// A batch takes at least one launch, so fewer launches than calls means that calls went together.
TEST(Matcher, GathersTheCallsOfManyThreadsIntoBatches) {
  constexpr unsigned kThreads = 16;
  constexpr unsigned kCalls = 20;
  const Matcher matcher = FourEntries("opencl");
  const auto ask = [&](unsigned level) {
    const Results right = FourEntries("reference").Score(AtLevels({level}));
    for (unsigned call = 0; call < kCalls; ++call) EXPECT_EQ(matcher.Score(AtLevels({level})), right);
  };
  std::vector<std::future<void>> threads;
  threads.reserve(kThreads);
  for (unsigned level = 0; level < kThreads; ++level) threads.push_back(std::async(std::launch::async, ask, level));
  threads.clear();
  EXPECT_GT(matcher.Describe().launches, 0U);
  EXPECT_LT(matcher.Describe().launches, kThreads * kCalls);
}

// The jobs are small enough to be scored on the spot, lone enough to overtake, and large enough to queue. The changes
// touch only entries of another class, so they alter no answer.
TEST(MatcherUnderLoad, AnswersAlikeFromManyThreadsWhileTheLibraryChanges) {
  const auto of_class = [](std::vector<Record> records, std::uint16_t classes) {
    for (Record& record : records) record.classes = classes;
    return records;
  };
  Matcher matcher({.backend = "host"});
  matcher.Add(Noise(1200, 1));
  const auto ask = [&](const std::vector<Record>& requests) {
    const Results right = matcher.Top(requests, 2, true);
    return std::jthread([&matcher, requests, right](const std::stop_token& stop) {
      do {
        EXPECT_EQ(matcher.Top(requests, 2, true), right);
      } while (!stop.stop_requested());
    });
  };
  std::vector<std::jthread> threads;
  for (const unsigned count : {1U, 4U, 20U, 60U}) threads.push_back(ask(of_class(Noise(count, count), 1)));
  for (unsigned step = 0; step < 6; ++step) {
    const std::uint32_t first = matcher.Add(of_class(Noise(300, step), 2));
    matcher.Relabel({{first + 1, "other"}});
    matcher.Remove(std::vector{first});
    matcher.Learn(of_class(Noise(20, 100 + step, 1), 2));
  }
  EXPECT_EQ(matcher.Describe().size, 1200U + 6 * (299 + 20));
}

// Either call would take minutes.
TEST(Matcher, CancelsAQuestionOrALearnWhenTheHookThrows) {
  struct Interrupted {};
  bool interrupt = true;
  const auto hook = [&] {
    if (interrupt) throw Interrupted();
  };
  Matcher matcher({.backend = "reference", .while_waiting = hook});
  const std::vector<Record> entries = Noise(4000, 1);
  const std::vector<Record> requests = Noise(200'000, 2, 1);
  matcher.Add(entries);
  EXPECT_THROW((void)matcher.Score(requests), Interrupted);
  EXPECT_THROW(matcher.Learn(requests), Interrupted);
  interrupt = false;
  EXPECT_EQ(matcher.Describe().next_id, entries.size());
  EXPECT_EQ(matcher.Learn(std::span(entries).last(1)), (Results{{3999, 0}}));
}

TEST(Matcher, TakesOneShortlistForAllOrOneForEach) {
  const Matcher matcher = FourEntries("host");
  EXPECT_EQ(matcher.Score(AtLevels({0, 15}), {.ids = IdLists{{2, 1}}}), (Results{{1, 2}, {2, 9}}));
  EXPECT_EQ(matcher.Score(AtLevels({0, 15}), {.ids = IdLists{{3}, {}}}), (Results{{3, 9}, {}}));
  EXPECT_EQ(matcher.Score({}, {.ids = IdLists{{3}}}), Results{});
  EXPECT_THROW((void)matcher.Score(AtLevels({0, 1, 2}), {.ids = IdLists{{3}, {}}}), Error);
}

TEST(Matcher, MakesEveryChange) {
  Matcher matcher = FourEntries("host");
  EXPECT_EQ(matcher.Learn(AtLevels({2, 14, 15}, 2)), (Results{{1, 0}, {4, 2}, {4, 1}}));
  EXPECT_EQ(matcher.Remove(std::vector<std::uint32_t>{0, 77}), 1U);
  matcher.Relabel({{4, "c"}});
  matcher.Remodel("cell = 'squared'");
  EXPECT_EQ(matcher.Score(AtLevels({0})), (Results{{1, 4}}));
  EXPECT_EQ(matcher.LabelOf(4), "c");
  EXPECT_EQ(matcher.LabelOf(0), std::nullopt);
  EXPECT_EQ(matcher.RecordOf(3), AtLevels({9})[0]);
  EXPECT_EQ(matcher.Describe().size, 4U);
}

TEST(Matcher, MatchesAnImageUnlessTheLibraryHasAnotherEncoder) {
  const std::vector<std::uint8_t> cross = {255, 0, 255, 0, 0, 0, 255, 0, 255};
  Matcher matcher = FourEntries("host");
  matcher.Add(std::vector{Encode({cross, 3, 3})}, std::vector<std::string>{"+"});
  const Results results = matcher.Match({cross, 3, 3});
  EXPECT_EQ(results.at(0), (Result{4, 0}));
  EXPECT_LT(results.at(1).id, 4U);
  EXPECT_THROW((void)Matcher({.encoder = "other", .backend = "host"}).Match({cross, 3, 3}), Error);
}

TEST(Matcher, LastsInADirectoryAndInADump) {
  std::string directory = testing::TempDir() + "glyphd-matcher-XXXXXX";
  const MatcherOptions options{.directory = mkdtemp(directory.data()), .backend = "host"};
  const Matcher source = FourEntries("host");
  std::stringstream dump;
  source.Dump(dump);
  Matcher(options).Restore(dump);
  EXPECT_EQ(Matcher(options).Describe().fingerprint, source.Describe().fingerprint);
  std::filesystem::remove_all(directory);
}

TEST(Matcher, RefusesBadArgumentsAndChangesNothing) {
  EXPECT_THROW(Matcher({.backend = "cuda"}), Error);
  EXPECT_THROW(Matcher({.model = "cell = 3", .backend = "host"}), Error);
  Matcher matcher = FourEntries("host");
  const std::string fingerprint = matcher.Describe().fingerprint;
  std::istringstream rubbish("not a dump");
  EXPECT_THROW(matcher.Restore(rubbish), Error);
  EXPECT_THROW(matcher.Relabel({{0, "x"}, {9, "y"}}), Error);
  EXPECT_THROW((void)matcher.Top(AtLevels({0}), 257), Error);
  EXPECT_EQ(matcher.Describe().fingerprint, fingerprint);
}

}  // namespace
}  // namespace glyphd
