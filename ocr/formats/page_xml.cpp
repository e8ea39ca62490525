// PAGE XML, in its schema of 2019.
#include <fmt/chrono.h>

#include <array>
#include <ctime>

#include "ocr/base/refuse.h"
#include "ocr/formats/document.h"
#include "ocr/formats/region_names.h"
#include "ocr/formats/xml_writer.h"

namespace glyphd::reader {
namespace {

constexpr const char* kPageNamespace = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15";

class PageXml final : public Document {
 public:
  PageXml(std::ostream& out, const Destination& to) : out_(out), file_(to.file) {}

  void Add(const Page& page) override {
    constexpr std::array kOrientations{"", "90", "180", "-90"};
    if (std::exchange(has_page_, true))
      RefuseInput("a PAGE file holds one page: for a file each, give --format page --output FOLDER/");
    Begin();
    out_.Open("Page", {{"imageFilename", ImageNameIn(file_, page)},
                       {"imageWidth", std::to_string(page.width)},
                       {"imageHeight", std::to_string(page.height)},
                       {"orientation", kOrientations[page.quarter_turns]}});
    std::vector<Region> regions;
    for (const Region& region : page.regions) {
      const bool whole = !region.outline.empty() || region.type == RegionType::kTable;
      for (Region& part : whole ? std::vector{region} : ParagraphsOf(region)) {
        part.id = ids_.Take(part.id, "region");
        regions.push_back(std::move(part));
      }
    }
    if (regions.empty()) return;
    out_.Open("ReadingOrder");
    out_.Open("OrderedGroup", {{"id", ids_.Take("", "order")}});
    for (int index = 0; const Region& region : regions)
      out_.Put("RegionRefIndexed", {{"index", std::to_string(index++)}, {"regionRef", region.id}});
    out_.Close(2);
    for (const Region& region : regions) PutRegion(region);
  }

  void Finish() override { out_.Finish(); }

 private:
  void Begin() {
    out_.Open("PcGts", {{"xmlns", kPageNamespace},
                        {"xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"},
                        {"xsi:schemaLocation", fmt::format("{0} {0}/pagecontent.xsd", kPageNamespace)}});
    const std::string now = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
    out_.Open("Metadata");
    out_.Put("Creator", {}, "glyphd " GLYPHD_VERSION);
    out_.Put("Created", {}, now);
    out_.Put("LastChange", {}, now);
    out_.Close();
  }

  void OpenPart(const char* name, XmlAttributes attributes, const Box& box, const std::vector<Point>& outline = {}) {
    out_.Open(name, attributes);
    out_.Put("Coords", {{"points", XmlPoints(outline, box)}});
  }

  // Gives the part its text, and closes it.
  void ClosePart(const std::vector<std::string>& lines, const std::string& confidence) {
    out_.Open("TextEquiv", {{"conf", confidence}});
    out_.Open("Unicode");
    out_.AddLines(lines);
    out_.Close(3);
  }

  void PutRegion(const Region& region) {
    const bool table = region.type == RegionType::kTable;
    if (table) OpenPart("TableRegion", {{"id", ids_.Take("", "table")}}, region.box, region.outline);
    OpenPart("TextRegion", {{"id", region.id}, {"type", NamesOf(region.type).page}}, region.box, region.outline);
    std::vector<std::string> texts;
    for (const Line& line : region.lines) {
      const std::string id = ids_.Take(line.id, "line");
      OpenPart("TextLine", {{"id", id}}, line.box, line.outline);
      out_.Put("Baseline", {{"points", XmlPoints(line.baseline)}});
      for (int number = 0; const Word& word : line.words) {
        OpenPart("Word", {{"id", fmt::format("{}_word_{}", id, ++number)}}, word.box);
        ClosePart({word.Text()}, XmlConfidence(word.confidence));
      }
      ClosePart({texts.emplace_back(line.Text())}, XmlConfidence(line.confidence));
    }
    ClosePart(texts, "");
    if (table) out_.Close();
  }

  XmlWriter out_;
  std::filesystem::path file_;
  XmlIds ids_{1};
  bool has_page_ = false;
};

}  // namespace

std::unique_ptr<Document> MakePageXml(std::ostream& out, const Destination& to) {
  return std::make_unique<PageXml>(out, to);
}

}  // namespace glyphd::reader
