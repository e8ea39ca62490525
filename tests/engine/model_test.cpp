#include "engine/model/model.h"

#include <gtest/gtest.h>

#include <string>

#include "glyphd/error.h"

namespace glyphd {
namespace {

std::string Counting(int count) {
  std::string list = "[0";
  for (int value = 1; value < count; ++value) list += "," + std::to_string(value);
  return list + "]";
}

std::uint16_t HeightCost(const std::string& table, int difference) {
  return Model::Parse("cell = 'absolute'\n[metrics]\nheight = " + table)->tables.metrics[kHeight][255 + difference];
}

TEST(Model, NamesItsCellTables) {
  EXPECT_EQ(Model::Parse("cell = 'squared'")->tables.cell[2][9], 49);
  EXPECT_EQ(Model::Parse("cell = 'absolute'")->tables.cell[9][2], 7);
  EXPECT_EQ(Model::Parse("cell = 'hamming'")->tables.cell[2][9], 3);
}

TEST(Model, ReadsAMetricByAbsoluteOrSignedDifference) {
  EXPECT_EQ(HeightCost(Counting(256), -7), 7);
  EXPECT_EQ(HeightCost(Counting(511), -7), 248);
}

TEST(Model, ReadsAMetricAsAFormula) {
  EXPECT_EQ(HeightCost("{}", -200), 200);
  EXPECT_EQ(HeightCost("{ weight = 4, power = 2, cap = 900 }", 3), 36);
  EXPECT_EQ(HeightCost("{ weight = 4, power = 2, cap = 900 }", 16), 900);
  EXPECT_EQ(HeightCost("{ weight = 5, power = 0 }", 0), 5);
  EXPECT_EQ(HeightCost("{ power = 65535 }", 1), 1);
  EXPECT_EQ(HeightCost("{ power = 65535 }", 2), 65535);
}

TEST(Model, ReadsAFileAsWindowsSavesIt) {
  EXPECT_EQ(Model::Parse("\xEF\xBB\xBF"
                         "cell = 'squared'\r\n[metrics]\r\ntop = { weight = 2 }\r\n")
                ->tables,
            Model::Parse("cell = 'squared'\n[metrics]\ntop = { weight = 2 }")->tables);
}

TEST(Model, SaysWhatIsWrongWithIt) {
  const std::string metrics = "cell = 'squared'\n[metrics]\n";
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", "cell is missing"},
           {"cell = ", "not valid TOML"},
           {"cell = 'cubed'", "\"squared\""},
           {"cell = [[1, 2]]", "16 rows, not 1"},
           {"cell = 'squared'\ncells = 1", "line 2: unknown key \"cells\""},
           {metrics + "depth = {}", "unknown metric \"depth\""},
           {metrics + "top = [1, 2]", "it has 2 numbers"},
           {metrics + "top = { weight = 1.5 }", "weight of top must be an integer"},
           {metrics + "top = { cap = 65536 }", "0 to 65535"},
           {metrics + "top = { wieght = 1 }", "unknown key \"wieght\" in top"},
           {std::string(40000, '#'), "at most 32768 bytes"}}) {
    try {
      Model::Parse(text);
      ADD_FAILURE() << "accepted: " << text;
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
}

TEST(Score, GoesByRequestThenCandidateAndSkipsUnknownMetrics) {
  Tables tables;
  tables.cell[3][1] = 10;
  tables.metrics[kWidth][255 - 5] = 200;
  tables.metrics[kTop][255] = 3000;
  Record request{.metrics = {0, 20}, .known = 0xFF};
  Record candidate{.metrics = {0, 25}, .known = 0x80 | 1U << kWidth};
  request.SetLevel(9, 3);
  candidate.SetLevel(9, 1);
  EXPECT_EQ(Score(tables, request, candidate), 210);
  EXPECT_EQ(ScoreOfMetrics(tables, request, candidate), 200);
  EXPECT_EQ(AddCellsUpTo(tables, request, candidate, 200, 211), 210);
  EXPECT_EQ(Score(tables, /*request=*/candidate, /*candidate=*/request), 0);
}

}  // namespace
}  // namespace glyphd
