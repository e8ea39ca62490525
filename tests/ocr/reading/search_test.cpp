#include <gtest/gtest.h>

#include "ocr/page/parts.h"
#include "sheet.h"

namespace glyphd::reader {
namespace {

TEST(Search, FindsSpacesInTightSettingAndInLoose) {
  for (const double space : {0.4, 2.5})
    EXPECT_EQ(ProseLibrary().Read(ProseSheet({.space = space})).Text(), Joined(kProse)) << space;
}

TEST(Search, DoubtsTheLetterAfterAGapThatMayOrMayNotBeASpace) {
  float least = 1;
  float most = 0;
  for (int gap = 0; gap <= 12; ++gap) {
    TestSheet sheet = ProseSheet();
    sheet.Set("stopped", sheet.Set("the old barn", 100, 432) + gap, 432);
    const Page page = ProseLibrary().Read(sheet);
    const auto characters = CharactersOf(page);
    least = std::min(least, characters[characters.size() - 7]->confidence);
    most = std::max(most, characters[characters.size() - 7]->confidence);
    EXPECT_GT(characters[characters.size() - 6]->confidence, 0.99);
  }
  EXPECT_GT(1 - least, 8 * (1 - most));
}

TEST(Search, ReadsTheSmallNumberOfAVerseAtItsOwnSize) {
  TestSheet sheet = ProseSheet();
  sheet.Set("25", 1300, 328, {.em = 27});
  std::vector<std::string> lines = kProse;
  lines[4] += " 25";
  EXPECT_EQ(ProseLibrary().Read(sheet).Text(), Joined(lines));
}

TEST(Search, ReadsBrokenAndTouchingLetters) {
  TestSheet sheet = ProseSheet();
  const int m = sheet.Set("the ", 100, 432);
  const int between = sheet.Set("morning po", m, 432);
  sheet.Set("nd", between, 432);
  for (int y = 405; y < 435; ++y) sheet.At(m + 12, y) = 255;
  sheet.Darken({between - 4, 421, between + 4, 423}, 0);
  EXPECT_EQ(ProseLibrary().Read(sheet).Text(), Joined(kProse) + "the morning pond\n");
}

TEST(Search, CutsItalicAlongItsStems) {
  const Setting italic{.font = "DejaVuSerif-Italic"};
  const TestLibrary library(ProseSheet(italic), Joined(kProse));
  TestSheet sheet = ProseSheet(italic);
  int pen = 100;
  for (const char letter : std::string("the little hill")) pen = sheet.Set({letter}, pen, 432, italic) - 2;
  EXPECT_EQ(library.Read(sheet).Text(), Joined(kProse) + "the little hill\n");
}

TEST(Search, KeepsTheNumberBesideARunningHeadOutsideTheColumn) {
  TestSheet sheet = ProseSheet();
  sheet.Set("The grey geese", 420, 50);
  sheet.Set("7", 1300, 50);
  EXPECT_EQ(ProseLibrary().Read(sheet).Text(), "The grey geese 7\n" + Joined(kProse));
}

TEST(Search, EndsABaselineWithTheTextThatWasRead) {
  TestSheet sheet = ProseSheet();
  sheet.Darken({1350, 100, 1374, 120}, 0);
  const Page page = ProseLibrary().Read(sheet);
  ASSERT_EQ(page.Text(), Joined(kProse));
  EXPECT_EQ(page.regions[0].lines[0].baseline.back().x, page.regions[0].lines[0].box.right);
}

TEST(Search, WritesALineOfUnknownLettersWithLowConfidenceButNotABlotInTheMargin) {
  TestSheet sheet = ProseSheet();
  sheet.Set("ЖДЯ!", 100, 432);
  sheet.Set("¶", 1330, 590);
  const Page page = ProseLibrary().Read(sheet);
  const Line& last = page.regions.back().lines.back();
  EXPECT_NEAR(last.baseline[0].y, 432, 3);
  EXPECT_LT(last.confidence, 0.8);
}

TEST(Search, KeepsTheCellsOfATableApartAndReadsItByRows) {
  TestSheet sheet = ProseSheet();
  sheet.Set({"geese", "barn", "gate"}, 100, 450, 52);
  sheet.Set({"340", "88", "609"}, 500, 450, 52);
  sheet.Set({".75", ".10", ".05"}, 800, 450, 52);
  const Page page = ProseLibrary().Read(sheet);
  EXPECT_EQ(page.Text(), Joined(kProse) + "geese 340 .75\nbarn 88 .10\ngate 609 .05\n");
  EXPECT_EQ(page.regions.back().type, RegionType::kTable);
}

TEST(Search, TypesTheRegionsAndMarksTheParagraphs) {
  TestSheet sheet(1400, 1000);
  sheet.Set("48", 570, 70);
  sheet.Set("The grey geese", 390, 180, {.em = 52});
  sheet.Set({kProse[0], kProse[1], "and so it went."}, 100, 270, 52);
  sheet.Set(kProse[2], 150, 426);
  sheet.Set({kProse[3], kProse[4], kProse[5]}, 100, 478, 52);
  sheet.Set({kProse[0], kProse[1]}, 100, 680, 38, {.em = 28});
  const Page page = ProseLibrary().Read(sheet);
  std::vector<RegionType> types;
  types.reserve(page.regions.size());
  for (const Region& region : page.regions) types.push_back(region.type);
  using enum RegionType;
  ASSERT_EQ(types, (std::vector{kPageNumber, kHeading, kBody, kFootnote}));
  EXPECT_EQ(page.regions[0].lines[0].Text(), "48");
  std::vector<bool> starts;
  for (const Line& line : page.regions[2].lines) starts.push_back(line.starts_paragraph);
  EXPECT_EQ(starts, (std::vector{true, false, false, true, false, false, false}));
}

TEST(Variation, CountsADifferenceThatIsOftenSeenForLess) {
  Features usual{};
  usual[3] = usual[4] = 5;
  Features odd{};
  odd[3] = 5;
  odd[4] = -5;
  Scatter scatter;
  EXPECT_NEAR(Variation(scatter).Distance(usual), std::sqrt(50.0), 1e-4);
  scatter.Add(usual);
  // The covariance is the identity, and 50 / 0.75 more along `usual`.
  EXPECT_NEAR(Variation(scatter).Distance(odd) / Variation(scatter).Distance(usual), std::sqrt(1 + 50 / 0.75), 1e-2);
}

}  // namespace
}  // namespace glyphd::reader
