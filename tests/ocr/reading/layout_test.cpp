#include <gtest/gtest.h>

#include <random>

#include "ocr/page/error_count.h"
#include "sheet.h"

namespace glyphd::reader {
namespace {

std::string TextOn(const TestSheet& sheet) { return ProseLibrary().Read(sheet).Text(); }

TEST(Layout, MeasuresTheTextAndFindsEachLinesBaseline) {
  const Layout layout = LayOut(ProseSheet().Scanned());
  EXPECT_NEAR(layout.text_size, 19.5, 1);
  ASSERT_EQ(layout.regions.size(), 1U);
  ASSERT_EQ(layout.regions[0].lines.size(), kProse.size());
  for (std::size_t at = 0; at < kProse.size(); ++at)
    EXPECT_NEAR(*layout.regions[0].lines[at].baseline.At(500), 120 + 52.0 * at, 1);
}

TEST(Layout, EnlargesSmallGreyTypeAndKeepsTheScansPositions) {
  TestSheet sheet(800, 330);
  sheet.Set(kProse, 60, 70, 30, {.em = 21});
  const Scan scan = sheet.Scanned();
  EXPECT_EQ(scan.enlargement, 2);
  const Page page = ProseLibrary().Read(scan);
  EXPECT_EQ(page.Text(), Joined(kProse));
  EXPECT_EQ(page.width, 800);
  EXPECT_NEAR(page.regions[0].lines[0].baseline[0].y, 70, 1);
  EXPECT_NEAR(page.regions[0].lines[0].text_size, 11.5, 1);
}

TEST(Layout, KeepsPaleInkBesideBlackAndTextUnderAShadow) {
  TestSheet sheet = ProseSheet();
  sheet.Set("the geese came back", 100, 432, {.shade = 135});
  for (int step = 0; step < 16; ++step) sheet.Darken({700 + step, 0, 1400, 620}, 0.955);
  EXPECT_EQ(TextOn(sheet), Joined(kProse) + "the geese came back\n");
}

TEST(Layout, PutsMarginalNotesOfEitherSideAfterTheBody) {
  TestSheet sheet(1600, 620);
  sheet.Set(kProse, 260, 120, 52);
  sheet.Set({"grey geese", "and the old", "chapel gate"}, 95, 210, 33, {.em = 25});
  sheet.Set({"the miller", "and his boy"}, 1330, 320, 33, {.em = 25});
  const Page page = ProseLibrary().Read(sheet);
  EXPECT_EQ(page.Text(), Joined(kProse) + "grey geese\nand the old\nchapel gate\nthe miller\nand his boy\n");
  ASSERT_EQ(page.regions.size(), 3U);
  EXPECT_EQ(page.regions[1].type, RegionType::kMarginalNote);
  EXPECT_EQ(page.regions[2].type, RegionType::kMarginalNote);
}

TEST(Layout, KeepsTheSmallLinesOfATitlePageEvenCloseUnderALargeOne) {
  TestSheet sheet(1400, 900);
  sheet.Set("The geese", 200, 250, {.em = 150});
  sheet.Set("by the miller", 500, 350);
  sheet.Set("1890", 600, 800);
  EXPECT_EQ(TextOn(sheet), "The geese\nby the miller\n1890\n");
}

TEST(Layout, TakesALargeLetterWithPinholesForALetter) {
  TestSheet sheet(1400, 900);
  sheet.Set("pond", 200, 300, {.em = 280});
  for (int y = 0; y < 400; y += 9) {
    for (int x = 0; x < 1400; x += 35) sheet.At(x, y) = sheet.At(x + 1, y) = sheet.At(x, y + 1) = 255;
  }
  sheet.Set(kProse, 100, 520, 52);
  const Layout layout = LayOut(sheet.Scanned());
  EXPECT_EQ(layout.set_aside.oversize, 0U);
  EXPECT_EQ(layout.regions.at(0).lines.size(), kProse.size() + 1);
}

TEST(Layout, LeavesSmallNamesOfSpeakersInTheirLines) {
  TestSheet sheet(1600, 620);
  std::vector<std::string> lines = kProse;
  lines[1] = "every morning a boy drove them";
  lines[3] = "at the gate; perhaps it was";
  lines[5] = "quite content, and the boy went";
  sheet.Set(lines, 300, 120, 52);
  sheet.Set({"Nobody", "Nobody", "Nobody"}, 100, 120, 104, {.em = 29});
  EXPECT_EQ(LayOut(sheet.Scanned()).regions.size(), 1U);
}

TEST(Layout, DividesLettersThatTouchTheNextLine) {
  TestSheet sheet(1400, 420);
  sheet.Set(kProse, 100, 120, 34);
  const Scan scan = sheet.Scanned();
  ASSERT_GT(LayOut(scan).components.All().size(), Components(*scan.ink).All().size());
  EXPECT_LE(CountErrors(TextOn(sheet), Joined(kProse))->errors, 1U) << TextOn(sheet);
}

TEST(Layout, GivesADropCapitalToTheFirstLineBesideIt) {
  TestSheet sheet(1400, 620);
  const int beside = sheet.Set("T", 100, 172, {.em = 108}) + 6;
  sheet.Set({kProse[0].substr(1), kProse[1]}, beside, 120, 52);
  sheet.Set({kProse.begin() + 2, kProse.end()}, 100, 224, 52);
  EXPECT_EQ(TextOn(sheet), Joined(kProse));
  sheet.Darken({10, 152, 34, 172}, 0);
  EXPECT_EQ(TextOn(sheet), Joined(kProse)) << "beside a blot";
}

TEST(Layout, FollowsLinesThatCurlApart) {
  TestSheet sheet(1400, 700);
  for (int at = 0; at < std::ssize(kProse); ++at)
    sheet.Set(kProse[at], 100, 200 + 56 * at, {.curl = 2.4e-5 * (at - 2.5)});
  EXPECT_EQ(TextOn(sheet), Joined(kProse));
}

TEST(Layout, TakesARowOfMarksForALine) {
  TestSheet sheet = ProseSheet();
  sheet.Set(". . . . .", 100, 432);
  EXPECT_EQ(TextOn(sheet), Joined(kProse) + ". . . . .\n");
}

TEST(Layout, LiftsAStrokeOfAPenFromTheLettersThatItCrosses) {
  TestSheet sheet = ProseSheet();
  for (int x = 200; x < 800; ++x) sheet.Darken({x, 90 + (x - 200) * 2 / 5, x + 1, 92 + (x - 200) * 2 / 5}, 0);
  const Page page = ProseLibrary().Read(sheet);
  EXPECT_EQ(page.set_aside.oversize, 0U);
  EXPECT_LE(CountErrors(page.Text(), Joined(kProse))->errors, 4U);
}

TEST(Layout, ReadsOnlyWithinGivenLinesInTheirOrderAndKeepsThem) {
  Scan scan = ProseSheet().Scanned();
  const auto line = [](const char* id, int level) {
    return Line{.box = {90, level - 34, 1300, level + 12},
                .baseline = {{90, level}, {1300, level}},
                .id = id,
                .outline = {{90, level - 34}, {1300, level - 34}, {1300, level + 12}, {90, level + 12}}};
  };
  scan.layout = {{.box = {90, 180, 1300, 290},
                  .lines = {line("d", 276), line("c", 224)},
                  .type = RegionType::kFootnote,
                  .id = "r"},
                 {.box = {90, 80, 1300, 184}, .id = "no lines"}};
  const Page page = ProseLibrary().Read(scan);
  EXPECT_EQ(page.Text(), Joined({kProse[3], kProse[2], kProse[0], kProse[1]}));
  ASSERT_EQ(page.regions.size(), 2U);
  EXPECT_EQ(page.regions[0].id, "r");
  EXPECT_EQ(page.regions[0].type, RegionType::kFootnote);
  EXPECT_EQ(page.regions[0].lines[1].id, "c");
  EXPECT_EQ(page.regions[0].lines[1].outline.size(), 4U);
}

TEST(Layout, ProposesNoLinesInNoise) {
  for (const unsigned percent : {10, 30, 45}) {
    TestSheet sheet(800, 800);
    std::mt19937 random(percent);
    for (std::uint8_t& pixel : sheet.picture.pixels) pixel = random() % 100 < percent ? 0 : 255;
    EXPECT_TRUE(LayOut(sheet.Scanned()).regions.empty()) << percent;
  }
}

}  // namespace
}  // namespace glyphd::reader
