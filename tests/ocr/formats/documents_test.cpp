#include <sstream>

#include "folder.h"
#include "ocr/formats/checksum.h"
#include "ocr/formats/document.h"
#include "ocr/formats/markup.h"
#include "ocr/formats/pdf_text.h"
#include "ocr/formats/region_names.h"
#include "ocr/formats/transcription.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {
namespace {

// A region for each text. Each word is one character, 100 pixels from the last, and a line is 50 below the last.
Page PageSaying(const std::vector<std::string>& regions) {
  Page page{.width = 1000, .height = 1000};
  int top = 0;
  for (const std::string& text : regions) {
    Region& region = page.regions.emplace_back();
    std::istringstream lines(text);
    for (std::string words; std::getline(lines, words); top += 50) {
      Line& line = region.lines.emplace_back(Line{.baseline = {{0, top + 30}, {900, top + 30}}, .text_size = 20});
      std::istringstream each(words);
      for (Character character; each >> character.label;) {
        const int left = 100 * static_cast<int>(line.words.size());
        character.box = {left, top, left + 80, top + 30};
        line.words.push_back({.characters = {character}});
      }
    }
  }
  SumUp(page);
  return page;
}

class Markup : public InAFolder {
 protected:
  std::filesystem::path Written(MakeDocument make, const std::string& name, const Page& page) {
    std::ostringstream out;
    const std::unique_ptr<Document> document = make(out, {folder_ / name});
    document->Add(page);
    document->Finish();
    return Save(name, out.str());
  }
};

TEST_F(Markup, ReadsBackAsItWasWrittenAndIsKnownToBeUnedited) {
  const Page page = PageSaying({"<a> &amp; \"ſ\"\n]]> 𝔰", "two"});
  for (const auto& [make, name] :
       {std::pair<MakeDocument, const char*>(MakeHocr, "a.hocr"), {MakeAlto, "a.alto"}, {MakePageXml, "a.page"}}) {
    const std::filesystem::path file = Written(make, name, page);
    EXPECT_EQ(ReadTranscription(file), "<a> &amp; \"ſ\"\n]]> 𝔰\ntwo\n\f") << name;
    EXPECT_TRUE(IsUneditedReading(file));
    std::ofstream(file, std::ios::in) << ' ';
    EXPECT_FALSE(IsUneditedReading(file));
  }
}

TEST_F(Markup, KeepsTheTypesOfRegionsAndPartsThemIntoParagraphs) {
  Page page = PageSaying({"a\nb\nc", "d", "e", "f", "g", "h", "i"});
  std::vector<RegionType> expected{RegionType::kBody};
  for (std::size_t at = 0; at < kRegionNames.size(); ++at)
    expected.push_back(page.regions[at].type = kRegionNames[at].type);
  page.regions[0].lines[2].starts_paragraph = true;
  for (const MakeDocument make : {MakeAlto, MakePageXml}) {
    const MarkupPage read = ReadMarkup(Written(make, "a.xml", page)).at(0);
    std::vector<RegionType> types;
    types.reserve(read.regions.size());
    for (const Region& region : read.regions) types.push_back(region.type);
    EXPECT_THAT(types, testing::UnorderedElementsAreArray(expected));
    EXPECT_EQ(read.regions[0].lines.size(), 2U);
  }
}

TEST_F(Markup, KeepsGivenOutlinesAndTheIdsThatXmlAllows) {
  Page page = PageSaying({"a\nb\nc"});
  Region& region = page.regions[0];
  region.id = "mine";
  region.outline = region.lines[0].outline = {{0, 0}, {90, 0}, {40, 35}};
  region.lines[0].id = region.lines[1].id = "line_1";
  region.lines[2].id = "3 bad";
  for (const MakeDocument make : {MakeAlto, MakePageXml}) {
    const Region read = ReadMarkup(Written(make, "a.xml", page)).at(0).regions.at(0);
    EXPECT_EQ(read.id, "mine");
    EXPECT_EQ(read.lines.at(0).outline.size(), 3U);
    EXPECT_EQ(read.lines[0].id, "line_1");
    EXPECT_THAT(read.lines.at(1).id, testing::MatchesRegex("line_[2-9]"));
    EXPECT_THAT(read.lines.at(2).id, testing::MatchesRegex("line_[2-9]"));
  }
}

TEST(PdfText, IsSpelledAsPeopleType) {
  EXPECT_EQ(
      SpelledForSearch(PageSaying({"ﬁrſt ſcho\u0364n morn¬\ning Saint-\nDenis 18-\n20 VTO⸗\nPIE -\nend be¬"})).Text(),
      "first schön morning\nSaint-Denis\n18-20\nVTOPIE\n-\nend be-\n");
}

TEST(PdfText, LeavesOutWordsThatThePageHasAlreadyButNotThoseUnderAWatermark) {
  const Page page = PageSaying({"one two\nthree"});
  EXPECT_EQ(WithoutWordsAt(page, std::vector<Box>{{95, -5, 185, 40}, {0, -20, 85, 120}}).Text(), "one\nthree\n");
}

}  // namespace
}  // namespace glyphd::reader
