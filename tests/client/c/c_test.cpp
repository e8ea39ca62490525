#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "glyphd/glyphd.h"

namespace {

using Pairs = std::vector<std::pair<std::uint32_t, int>>;
using testing::HasSubstr;

std::vector<glyphd_record> AtLevels(std::initializer_list<int> levels, std::uint16_t bound = GLYPHD_LOOSEST) {
  std::vector<glyphd_record> records;
  for (const int level : levels) {
    glyphd_record& record = records.emplace_back(glyphd_record GLYPHD_RECORD_INIT);
    record.cells[0] = level;
    record.bound = bound;
  }
  return records;
}

Pairs PairsOf(const glyphd_result* results, std::size_t count) {
  Pairs pairs;
  for (std::size_t at = 0; at < count; ++at) pairs.emplace_back(results[at].id, results[at].score);
  return pairs;
}

// An entry costs 1 for each level that it lies above the request, and 10 for each below.
class CTest : public testing::Test {
 protected:
  CTest() {
    std::array<std::uint16_t, 256> cells{};
    for (int at = 0; at < 256; ++at) cells[at] = at % 16 > at / 16 ? at % 16 - at / 16 : 10 * (at / 16 - at % 16);
    std::array<std::uint16_t, 511> top{};
    top[255 + 3] = 65535;
    glyphd_options options{.size = sizeof options, .cell_costs = cells.data(), .backend = "host"};
    options.metric_costs[GLYPHD_TOP] = top.data();
    EXPECT_EQ(glyphd_open(&options, &matcher), GLYPHD_OK) << glyphd_last_error();
    std::vector<glyphd_record> entries = AtLevels({1, 2, 6});
    entries[0].known = 1 << GLYPHD_TOP;
    EXPECT_EQ(
        glyphd_add(matcher, entries.data(), 3, std::array{"a", "a", static_cast<const char*>(nullptr)}.data(), nullptr),
        GLYPHD_OK);
  }
  ~CTest() override { glyphd_close(matcher); }

  glyphd_matcher* matcher = nullptr;
  std::array<glyphd_result, 4> results{};
};

TEST_F(CTest, AnswersEveryQuestionByItsTables) {
  std::vector<glyphd_record> requests = AtLevels({3, 0});
  ASSERT_EQ(glyphd_top(matcher, requests.data(), 2, 2, 1, GLYPHD_LOOSEST, nullptr, results.data()), GLYPHD_OK);
  EXPECT_EQ(PairsOf(results.data(), 4), (Pairs{{2, 3}, {1, 10}, {0, 1}, {2, 6}}));

  const std::array<std::size_t, 3> starts{0, 1, 1};
  const std::uint32_t id = 0;
  const glyphd_candidates among{.shortlists = 2, .starts = starts.data(), .ids = &id};
  ASSERT_EQ(glyphd_score(matcher, requests.data(), 2, &among, results.data()), GLYPHD_OK);
  EXPECT_EQ(PairsOf(results.data(), 2), (Pairs{{0, 20}, {GLYPHD_NO_MATCH, GLYPHD_LOOSEST}}));

  requests[1].known = 1 << GLYPHD_TOP;
  requests[1].metrics[GLYPHD_TOP] = 3;
  const glyphd_candidates labelled{.labelled = 1};
  glyphd_result* matches = nullptr;
  std::array<std::size_t, 3> places{};
  ASSERT_EQ(glyphd_within(matcher, requests.data(), 2, &labelled, &matches, places.data()), GLYPHD_OK);
  EXPECT_EQ(places, (std::array<std::size_t, 3>{0, 2, 3}));
  EXPECT_EQ(PairsOf(matches, 3), (Pairs{{1, 10}, {0, 20}, {1, 2}}));
  std::free(matches);
}

TEST_F(CTest, LearnsRemovesAndGivesLabels) {
  ASSERT_EQ(glyphd_learn(matcher, AtLevels({9, 8}, 5).data(), 2, std::array{"new", "again"}.data(), results.data()),
            GLYPHD_OK);
  EXPECT_EQ(PairsOf(results.data(), 2), (Pairs{{3, 5}, {3, 1}}));
  ASSERT_EQ(glyphd_remove(matcher, std::array<std::uint32_t, 3>{0, 1, 99}.data(), 3), GLYPHD_OK);
  std::size_t size = 0;
  std::array<char, GLYPHD_LABEL_SIZE> label{};
  ASSERT_EQ(glyphd_size(matcher, &size), GLYPHD_OK);
  ASSERT_EQ(glyphd_label(matcher, 3, label.data()), GLYPHD_OK);
  EXPECT_EQ(size, 2U);
  EXPECT_STREQ(label.data(), "new");
  EXPECT_EQ(glyphd_label(matcher, 0, label.data()), GLYPHD_INVALID);

  glyphd_record record{};
  ASSERT_EQ(glyphd_encode(std::array<std::uint8_t, 3>{255, 0, 255}.data(), 3, 1, &record), GLYPHD_OK);
  EXPECT_EQ(record.known, 1 << GLYPHD_ASPECT);
}

TEST_F(CTest, GivesAStatusAndACauseForEachMistake) {
  const auto refusal = [](glyphd_status status) { return std::to_string(status) + " " + glyphd_last_error(); };
  EXPECT_EQ(glyphd_score(matcher, nullptr, 0, nullptr, nullptr), GLYPHD_OK);
  EXPECT_EQ(refusal(glyphd_score(nullptr, nullptr, 0, nullptr, nullptr)), "1 `matcher` is NULL");
  EXPECT_EQ(refusal(glyphd_score(matcher, nullptr, 1, nullptr, results.data())), "1 `records` is NULL");
  EXPECT_THAT(refusal(glyphd_top(matcher, nullptr, 0, 0, 0, 0, nullptr, nullptr)), HasSubstr("1 k must be"));
  EXPECT_THAT(refusal(glyphd_add(matcher, AtLevels({1}).data(), 1, std::array{"\xff"}.data(), nullptr)),
              HasSubstr("UTF-8"));

  glyphd_matcher* other = matcher;
  glyphd_options options{};
  EXPECT_THAT(refusal(glyphd_open(&options, &other)), HasSubstr("1 `size` must be"));
  EXPECT_EQ(other, nullptr);
  options = {.size = sizeof options, .model = "cell = 1", .backend = "host"};
  EXPECT_THAT(refusal(glyphd_open(&options, &other)), HasSubstr("cell"));
  options = {.size = sizeof options, .directory = "/dev/null/libraries", .backend = "host"};
  EXPECT_THAT(refusal(glyphd_open(&options, &other)), HasSubstr("3 cannot use the data directory"));
}

}  // namespace
