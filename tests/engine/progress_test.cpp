// What every backend shares, so that agreement between them cannot vouch for it.
#include "engine/batching/progress.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "engine/cpu/host.h"
#include "engine/scoring/samples.h"
#include "tests/engine/answer.h"

namespace glyphd {
namespace {

TEST(Progress, ListsMatchesByScoreAndThenByIdHoweverManyThereAre) {
  Snapshot library(Model::Default(), "");
  const std::vector<Record> entries = GlyphLikeRecords(3000, 1);
  library.Add(entries);
  std::vector<Record> requests = GlyphLikeRecords(40, 2);
  for (std::uint32_t row = 0; row < requests.size(); ++row) {
    requests[row].bound = 100 + 4 * row * row;
    if (row % 3 == 0) requests[row].limit = 200;
  }
  Work work;
  const Answers answers =
      Answer(*MakeHostBackend(), library, {.kind = Question::Kind::kWithin}, requests, nullptr, work);
  for (std::size_t row = 0; row < requests.size(); ++row) {
    std::vector<Result> expected;
    for (std::uint32_t id = 0; id < entries.size() && id < requests[row].limit; ++id) {
      const std::uint32_t score = Score(library.GetModel().tables, requests[row], entries[id]);
      if (score < requests[row].bound) expected.push_back({id, static_cast<std::uint16_t>(score)});
    }
    std::ranges::stable_sort(expected, {}, &Result::score);
    EXPECT_TRUE(answers.lists[row] == expected) << row;
  }
  EXPECT_GT(answers.lists[38].size(), 1000);
}

}  // namespace
}  // namespace glyphd
