#include "ocr/formats/transcription.h"

#include <fmt/core.h>

#include "folder.h"
#include "ocr/formats/markup.h"

namespace glyphd::reader {
namespace {

using testing::HasSubstr;

class Transcription : public InAFolder {
 protected:
  std::string Text(const std::string& name, std::string_view bytes) { return ReadTranscription(Save(name, bytes)); }
  std::string Refusal(const std::string& name, std::string_view bytes) {
    return RefusalOf([&] { Text(name, bytes); });
  }
};

std::string PageXmlOf(std::string_view regions) {
  return fmt::format("<PcGts><Page imageWidth='500' imageHeight='400'>{}</Page></PcGts>", regions);
}

std::string LineAt(std::string_view text, int top = 0, int left = 0, std::string_view attributes = "") {
  return fmt::format(
      "<TextLine {}><Coords points='{},{} {},{}'/><TextEquiv><Unicode>{}</Unicode></TextEquiv></TextLine>", attributes,
      left, top, left + 200, top + 20, text);
}

std::string RegionNamed(std::string_view id) {
  return fmt::format("<TextRegion id='{}'>{}</TextRegion>", id, LineAt(id));
}

std::string AltoLine(std::string_view text) {
  return fmt::format("<TextLine ID='{0}'><String CONTENT='{0}'/></TextLine>", text);
}

TEST(TextAsPrinted, HasAHyphenOnlyForASoftOneThatEndsALine) {
  EXPECT_EQ(TextAsPrinted("morn\u00AD \r\ning, un\u00ADbroken, be-\u00AD\nside\u00AD"),
            "morn-\ning, unbroken, be-\nside-");
}

TEST(TextAsPrinted, LosesTheMarksOfItalicsAndNoOtherUnderscore) {
  EXPECT_EQ(TextAsPrinted("_A_ (_long\nday_), _sir,_ he"), "A (long\nday), sir, he");
  EXPECT_EQ(TextAsPrinted("a_name, ____, _ and _exit"), "a_name, ____, _ and _exit");
}

TEST_F(Transcription, IsDecodedAsItsFileDeclares) {
  const std::string page = PageXmlOf("<TextRegion>" + LineAt("caf\xE9 \x93") + "</TextRegion>");
  EXPECT_EQ(Text("a.xml", "\n<?xml version='1.0' encoding='windows-1252'?>" + page), "café “\n\f");
  EXPECT_THAT(Refusal("a.xml", page), HasSubstr("line 1: this is not text in the encoding"));
  const std::string hocr = "<div class=ocr_page>caf\xE9</div>";
  EXPECT_EQ(Text("a.hocr", "<meta charset=windows-1252>" + hocr), "café\n\f");
  EXPECT_EQ(Text("a.hocr", "<?xml version='1.0' encoding='ISO-8859-1'?><html>" + hocr), "café\n\f");
  EXPECT_EQ(Text("a.hocr", "<div class=ocr_page>café</div>"), "café\n\f");
  EXPECT_THAT(Refusal("a.hocr", hocr), HasSubstr("not text in the encoding"));
  EXPECT_THAT(Refusal("a.gt.txt", "a\ncaf\xE9"), HasSubstr("line 2: this is not UTF-8"));
}

TEST_F(Transcription, TakesTheVersionWithTheLowestIndexAndElseTheWords) {
  const auto version = [](const char* index, const char* text) {
    return fmt::format("<TextEquiv {}><Unicode>{}</Unicode></TextEquiv>", index, text);
  };
  EXPECT_EQ(
      Text("a.xml", PageXmlOf("<TextRegion><TextLine>" + version("", "engine") + version("index='1'", "second") +
                              version("index='0'", "right") + "</TextLine><TextLine><Word>" + version("", "two") +
                              "</Word><Word>" + version("", "words") + "</Word>" + version("", " ") +
                              "</TextLine></TextRegion><TextRegion>" + version("", "only\nhere") + "</TextRegion>")),
      "right\ntwo words\nonly\nhere\n\f");
}

TEST_F(Transcription, FollowsNestedReadingOrdersAndKeepsWhatTheyLeaveOut) {
  const std::string order =
      "<ReadingOrder><OrderedGroup><UnorderedGroupIndexed index='1'><RegionRef regionRef='c'/></UnorderedGroupIndexed>"
      "<OrderedGroupIndexed index='0'><RegionRefIndexed index='10' regionRef='b'/>"
      "<RegionRefIndexed index='9' regionRef='a'/></OrderedGroupIndexed></OrderedGroup></ReadingOrder>";
  EXPECT_EQ(Text("a.xml", PageXmlOf(order + RegionNamed("d") + RegionNamed("c") + RegionNamed("b") + RegionNamed("a"))),
            "a\nb\nc\nd\n\f");
  EXPECT_EQ(Text("a.xml",
                 "<alto><ReadingOrder><OrderedGroup><ElementRef REF='a b'/><ElementRef REF='c'/></OrderedGroup>"
                 "</ReadingOrder><Layout><Page><TextBlock>" +
                     AltoLine("c") + "</TextBlock><TextBlock>" + AltoLine("b") + AltoLine("a") +
                     "</TextBlock></Page></Layout></alto>"),
            "a\nb\nc\n\f");
}

TEST_F(Transcription, PutsLinesThatWereDrawnLateInTheirPlaceAndKeepsColumnsApart) {
  const auto region = [&](const std::string& lines) {
    return Text("a.xml", PageXmlOf("<TextRegion>" + lines + "</TextRegion>"));
  };
  EXPECT_EQ(region(LineAt("a", 0) + LineAt("c", 60) + LineAt("d", 0, 250) + LineAt("e", 30, 250) + LineAt("b", 30)),
            "a\nb\nc\nd\ne\n\f");
  EXPECT_EQ(region(LineAt("b", 0, 0, "custom='readingOrder {index:1;}'") +
                   LineAt("a", 30, 0, "custom='readingOrder {index:0;}'")),
            "a\nb\n\f");
}

TEST_F(Transcription, PutsNotesLastAndAPageNumberBeforeItsHeadingWhereNoOrderIsStated) {
  const std::string number =
      "<TextLine><Coords points='0,0 20,20'/><TextEquiv><Unicode>7</Unicode></TextEquiv></TextLine>";
  const auto region = [](const char* type, const char* points, const std::string& lines) {
    return fmt::format("<TextRegion type='{}'><Coords points='{}'/>{}</TextRegion>", type, points, lines);
  };
  EXPECT_EQ(Text("a.xml", PageXmlOf(region("marginalia", "280,30 480,50", LineAt("note", 30, 280)) +
                                    region("paragraph", "0,30 200,50", LineAt("body", 30)) +
                                    region("header", "0,0 250,20", LineAt("head", 0, 50) + number))),
            "7\nhead\nbody\nnote\n\f");
}

TEST_F(Transcription, ReadsATableRowByRow) {
  std::string cells;
  for (const char* cell : {"00", "10", "01", "11"})
    cells += fmt::format("<TableCell row='{}' col='{}'>{}</TableCell>", cell[0], cell[1], LineAt(cell));
  EXPECT_EQ(Text("a.xml", PageXmlOf("<TableRegion>" + cells + "</TableRegion>")), "00\n01\n10\n11\n\f");
}

TEST_F(Transcription, HasOneHyphenWhereAltoMarksOne) {
  EXPECT_EQ(
      Text(
          "a.xml",
          "<alto><Page><TextLine><String CONTENT='a'><ALTERNATIVE>x</ALTERNATIVE></String><HYP CONTENT='⸗'/></TextLine>"
          "<TextLine><String CONTENT='b-'/><HYP CONTENT='-'/></TextLine><TextLine><String CONTENT='c'/><HYP "
          "CONTENT='173'/></TextLine></Page></alto>"),
      "a⸗\nb-\nc-\n\f");
}

TEST_F(Transcription, TakesHocrThatIsHtmlWithoutItsAlternatives) {
  EXPECT_EQ(
      Text("a.hocr",
           "<div class=ocr_page><span class=ocr_line><span class=ocrx_word><ins>na&iuml;ve</ins><del>nave</del></span>"
           "<span class=ocrx_word>\n <span class=ocrx_cinfo>b</span>\n <span class=ocrx_cinfo>e&shy;</span>"
           "<span class=ocrx_cinfo id=lstm_choices_1><span id=choice_1>c</span></span></span></span><br>"
           "<span class='ocr_header x'>side by <em>side</em></span></div>"),
      "naïve be-\nside by side\n\f");
}

TEST_F(Transcription, PutsEachPageAtItsNumber) {
  const auto hocr = [](int first, int second) {
    return fmt::format("<div class=ocr_page title='ppageno {}'>a</div><div class=ocr_page title='ppageno {}'>b</div>",
                       first, second);
  };
  const auto alto = [](int first, int second) {
    return fmt::format("<alto><Page PHYSICAL_IMG_NR='{}'>{}</Page><Page PHYSICAL_IMG_NR='{}'>{}</Page></alto>", first,
                       AltoLine("a"), second, AltoLine("b"));
  };
  EXPECT_EQ(Text("a.hocr", hocr(1, 3)), "\fa\n\f\fb\n\f");
  EXPECT_EQ(Text("a.xml", alto(2, 4)), "\fa\n\f\fb\n\f");
  EXPECT_EQ(Text("a.hocr", hocr(0, 0)), "a\n\fb\n\f");
  EXPECT_EQ(Text("a.xml", alto(0, 1)), "a\n\fb\n\f");
}

TEST_F(Transcription, GivesItsRegionsInThePixelsOfTheImage) {
  const auto pages = ReadMarkup(
      Save("a.xml",
           "<alto><Tags><OtherTag ID='t' LABEL='MarginTextZone'/></Tags><Layout><Page WIDTH='100' HEIGHT='200'>"
           "<TextBlock ID='empty'/><TextBlock ID='b' TAGREFS='t'><TextLine ID='l' HPOS='10' VPOS='20.0' WIDTH='50' "
           "HEIGHT='10' BASELINE='28'/></TextBlock></Page></Layout></alto>"));
  const std::vector<Region> regions = pages.at(0).ScaledTo(200, 400);
  ASSERT_EQ(regions.size(), 1U);
  EXPECT_EQ(regions[0].type, RegionType::kMarginalNote);
  EXPECT_EQ(regions[0].box, (Box{20, 40, 120, 60}));
  EXPECT_EQ(regions[0].lines.at(0).id, "l");
  EXPECT_EQ(regions[0].lines[0].baseline.at(1).y, 56);
}

TEST_F(Transcription, IsRefusedPastEachLimit) {
  EXPECT_THAT(Refusal("a.txt", Repeated("a", 200'001)), HasSubstr("200000 bytes for one page"));
  EXPECT_THAT(Refusal("a.txt", "a" + Repeated("\u0301\u200D\u0316", 100)), HasSubstr("128 combining marks"));
  EXPECT_THAT(Refusal("a.xml", PageXmlOf(Repeated("<a>", 300) + Repeated("</a>", 300))), HasSubstr("limit of 256"));
  EXPECT_THAT(Refusal("a.hocr", Repeated("<span>", 300)), HasSubstr("limit of 256"));
  EXPECT_THAT(Refusal("a.xml", "<alto" + Repeated(" a='1'", 1001) + "/>"), HasSubstr("1000 in one tag"));
  EXPECT_THAT(Refusal("a.xml", PageXmlOf(Repeated("<TextRegion/>", 10'001))), HasSubstr("10000 regions"));
  EXPECT_THAT(Refusal("a.xml", "<!DOCTYPE alto [<!ENTITY a 'b'>]><alto/>"), HasSubstr("entities of its own"));
  std::filesystem::resize_file(Save("large.xml"), kMostTranscriptionBytes + 1);
  EXPECT_THAT(RefusalOf([&] { ReadTranscription(folder_ / "large.xml"); }), HasSubstr("64 MiB"));
}

}  // namespace
}  // namespace glyphd::reader
