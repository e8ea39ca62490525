#include <gtest/gtest.h>

#include <random>
#include <set>

#include "ocr/page/geometry.h"
#include "ocr/page/parts.h"
#include "ocr/train/typed_text.h"
#include "sheet.h"

namespace glyphd::reader {
namespace {

TEST(Learning, GivesEachLetterOfTheTextALabelAndNothingElse) {
  std::string running = Joined(kProse);
  std::ranges::replace(running, '\n', ' ');
  const TestLibrary library(ProseSheet(), running);
  std::set<std::string> expected;
  for (const Token& token : Tokenise(running)) expected.insert(token.label);
  EXPECT_EQ(std::set(library.own.labels.begin(), library.own.labels.end()), expected);
  EXPECT_TRUE(library.centres.contains("7") && library.centres.contains("Q")) << "stand-ins";
}

TEST(Learning, DoesNotTeachADashAMistypedPageNumber) {
  TestSheet sheet = ProseSheet();
  sheet.Set("the geese — and the boy — came back", 100, 432);
  sheet.Set("— 7 —", 560, 60);
  const TestLibrary library(sheet, "48 7 —\n" + Joined(kProse) + "the geese — and the boy — came back");
  EXPECT_FALSE(library.centres.contains("48"));
  EXPECT_EQ(library.Read(sheet).Text(), "— 7 —\n" + Joined(kProse) + "the geese — and the boy — came back\n");
}

TEST(Learning, DoesNotTeachALigatureAsOneOfItsLetters) {
  const std::vector<std::string> more{"the ﬁne geese ﬁnd the ﬁeld and ﬁll it", "a ﬁrm ﬁg on the ﬁfth day is ﬁne"};
  TestSheet sheet = ProseSheet();
  sheet.Set(more, 100, 432, 52);
  const TestLibrary library(
      sheet, Joined(kProse) + "the fine geese find the field and fill it\na firm fig on the fifth day is ine");
  EXPECT_EQ(library.Read(sheet).Text(),
            Joined(kProse) + "the fine geese find the field and fill it\na firm fig on the fifth day is fine\n");
}

TEST(TypedText, ACheckedLineComesOutAsTypedWhicheverWayUpThePageIs) {
  const Page read = ProseLibrary().Read(ProseSheet());
  for (int turns = 0; turns < 4; ++turns) {
    Page page = read;
    page.quarter_turns = (4 - turns) % 4;
    page = Upright(std::move(page));
    page.quarter_turns = turns;
    const std::vector<Line> lines = page.regions[0].lines;
    const Box unread = Turned(Box{100, 405, 400, 440}, read.width, read.height, (4 - turns) % 4);
    const std::vector<CheckedLine> checked{{0, lines[1].box, "wrong"},
                                           {0, lines[1].box, "euery mornyng, a ſmall boy"},
                                           {0, lines[2].box, ""},
                                           {0, unread, "added"}};
    UseCheckedLines(checked, page);
    EXPECT_EQ(page.Text(), Joined({kProse[0], "euery mornyng, a ſmall boy", kProse[3], kProse[4], kProse[5], "added"}))
        << turns;
    EXPECT_EQ(page.regions[0].lines[1].confidence, 1);
    EXPECT_EQ(page.regions[0].lines[0].box, lines[0].box);
    EXPECT_EQ(page.width, turns % 2 == 0 ? read.width : read.height);
  }
}

TEST(TypedText, APageHasExactlyItsTranscriptionHoweverThatDiffers) {
  const Page read = ProseLibrary().Read(ProseSheet());
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> lines = kProse;
    for (std::string& line : lines) {
      const std::size_t at = random() % line.size();
      if (line[at] != ' ') line.insert(at, random() % 4, 'x');
    }
    std::swap(lines[random() % 6], lines[random() % 6]);
    if (trial % 2 == 0) lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(random() % 6));
    if (trial % 3 == 0) lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(random() % 6), "XVII. ZZZ");
    Page page = read;
    UseTranscription(Joined(lines), page);
    ASSERT_EQ(page.Text(), Joined(lines));
  }
}

TEST(TypedText, ATranscriptionOfOneLineLeavesTheOthersAsTheyWereRead) {
  Page page = ProseLibrary().Read(ProseSheet());
  std::vector<std::string> lines = kProse;
  UseTranscription(lines[2] = "Nobody in the vyllage could say why they stopped", page);
  EXPECT_EQ(page.Text(), Joined(lines));
}

}  // namespace
}  // namespace glyphd::reader
