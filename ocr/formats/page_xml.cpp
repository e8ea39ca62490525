// PAGE XML, in its schema of 2019.
#include <fmt/chrono.h>

#include <array>
#include <ctime>

#include "glyphd/error.h"
#include "ocr/base/quoting.h"
#include "ocr/formats/document.h"
#include "ocr/formats/xml.h"
#include "ocr/formats/xml_file.h"

namespace glyphd::reader {
namespace {

constexpr const char* kPageNamespace = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15";

pugi::xml_node AddOutlined(pugi::xml_node parent, const char* name, const std::string& id, const Box& box) {
  const pugi::xml_node element = AddElement(parent, name, {{"id", id}});
  const std::array<Point, 4> corners{
      {{box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}}};
  AddElement(element, "Coords", {{"points", XmlPoints(corners)}});
  return element;
}

template <class Part>
void AddReading(pugi::xml_node element, const Part& part) {
  AddElement(AddElement(element, "TextEquiv", {{"conf", XmlConfidence(part.confidence)}}), "Unicode", {}, part.Text());
}

void AddRegion(pugi::xml_node whole, const std::string& id, const Region& region) {
  const pugi::xml_node lines = AddOutlined(whole, "TextRegion", id, region.box);
  std::string text;
  for (int line_number = 0; const Line& line : region.lines) {
    const std::string line_id = fmt::format("{}_l{}", id, ++line_number);
    const pugi::xml_node words = AddOutlined(lines, "TextLine", line_id, line.box);
    AddElement(words, "Baseline", {{"points", XmlPoints(line.baseline)}});
    for (int word_number = 0; const Word& word : line.words) {
      AddReading(AddOutlined(words, "Word", fmt::format("{}_w{}", line_id, ++word_number), word.box), word);
    }
    AddReading(words, line);
    text += (text.empty() ? "" : "\n") + Printable(line.Text());
  }
  AddElement(AddElement(lines, "TextEquiv"), "Unicode").text().set(text.c_str());
}

void AddPage(pugi::xml_node root, const Page& page) {
  constexpr std::array kOrientations{"0", "90", "180", "-90"};
  const pugi::xml_node whole = AddElement(root, "Page",
                                          {{"imageFilename", page.source},
                                           {"imageWidth", std::to_string(page.width)},
                                           {"imageHeight", std::to_string(page.height)}});
  if (page.quarter_turns != 0) AddAttributes(whole, {{"orientation", kOrientations[page.quarter_turns]}});
  if (page.regions.empty()) return;
  const pugi::xml_node order = AddElement(AddElement(whole, "ReadingOrder"), "OrderedGroup", {{"id", "order"}});
  for (std::size_t index = 0; index < page.regions.size(); ++index) {
    const std::string id = fmt::format("r{}", index + 1);
    AddElement(order, "RegionRefIndexed", {{"index", std::to_string(index)}, {"regionRef", id}});
    AddRegion(whole, id, page.regions[index]);
  }
}

class PageXml final : public Document {
 public:
  explicit PageXml(std::ostream& out) : out_(out) {}

  void Add(const Page& page) override {
    if (document_.first_child()) {
      throw Error(ErrorKind::kInvalid,
                  "a PAGE file holds one page: for a file each, give --format page --output FOLDER/");
    }
    const pugi::xml_node root =
        AddElement(document_, "PcGts",
                   {{"xmlns", kPageNamespace},
                    {"xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"},
                    {"xsi:schemaLocation", fmt::format("{0} {0}/pagecontent.xsd", kPageNamespace)}});
    const pugi::xml_node metadata = AddElement(root, "Metadata");
    const std::string now = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
    AddElement(metadata, "Creator", {}, "glyphd " GLYPHD_VERSION);
    AddElement(metadata, "Created", {}, now);
    AddElement(metadata, "LastChange", {}, now);
    AddPage(root, page);
  }

  void Finish() override {
    out_.Put(document_, 0);
    out_.End();
  }

 private:
  XmlFile out_;
  pugi::xml_document document_;
};

}  // namespace

std::unique_ptr<Document> MakePageXml(std::ostream& out, const Destination& /*to*/) {
  return std::make_unique<PageXml>(out);
}

}  // namespace glyphd::reader
