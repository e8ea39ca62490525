// ALTO 4.2, measured in pixels.
#include <fmt/core.h>

#include "ocr/formats/document.h"
#include "ocr/formats/xml.h"
#include "ocr/formats/xml_file.h"

namespace glyphd::reader {
namespace {

constexpr std::string_view kAltoHead =
    R"(<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance")"
    R"( xsi:schemaLocation="http://www.loc.gov/standards/alto/ns-v4# http://www.loc.gov/standards/alto/v4/alto-4-2.xsd">)"
    "\n";

class Alto final : public Document {
 public:
  explicit Alto(std::ostream& out) : out_(out) {}

  void Add(const Page& page) override {
    if (pages_++ == 0) Begin(page.source);
    parts_ = 0;
    pugi::xml_document document;
    const pugi::xml_node whole = AddElement(document, "Page",
                                            {{"ID", fmt::format("page_{}", pages_)},
                                             {"PHYSICAL_IMG_NR", std::to_string(pages_)},
                                             {"WIDTH", std::to_string(page.width)},
                                             {"HEIGHT", std::to_string(page.height)}});
    if (!page.regions.empty()) AddAttributes(whole, {{"PC", XmlConfidence(page.confidence)}});
    const pugi::xml_node space = AddPart(whole, "PrintSpace", {0, 0, page.width, page.height});
    for (const Region& region : page.regions) {
      const pugi::xml_node block = AddPart(space, "TextBlock", region.box);
      if (page.quarter_turns != 0) AddAttributes(block, {{"ROTATION", std::to_string(90 * page.quarter_turns)}});
      for (const Line& line : region.lines) AddLine(block, line);
    }
    out_.Put(whole, 2);
  }

  void Finish() override {
    out_.Put(" </Layout>\n</alto>\n");
    out_.End();
  }

 private:
  void Begin(const std::string& source) {
    pugi::xml_document document;
    const pugi::xml_node description = AddElement(document, "Description");
    AddElement(description, "MeasurementUnit", {}, "pixel");
    AddElement(AddElement(description, "sourceImageInformation"), "fileName", {}, source);
    const pugi::xml_node software =
        AddElement(AddElement(description, "Processing", {{"ID", "reading"}}), "processingSoftware");
    AddElement(software, "softwareName", {}, "glyphd");
    AddElement(software, "softwareVersion", {}, GLYPHD_VERSION);
    out_.Put(kAltoHead);
    out_.Put(description, 1);
    out_.Put(" <Layout>\n");
  }

  pugi::xml_node AddPart(pugi::xml_node parent, const char* name, const Box& box) {
    return AddElement(parent, name,
                      {{"ID", fmt::format("{}_{}_{}", name, pages_, parts_++)},
                       {"HPOS", std::to_string(box.left)},
                       {"VPOS", std::to_string(box.top)},
                       {"WIDTH", std::to_string(box.right - box.left)},
                       {"HEIGHT", std::to_string(box.bottom - box.top)}});
  }

  void AddLine(pugi::xml_node block, const Line& line) {
    const pugi::xml_node words = AddPart(block, "TextLine", line.box);
    AddAttributes(words, {{"BASELINE", XmlPoints(line.baseline)}});
    for (const Word& word : line.words) {
      if (words.first_child()) AddElement(words, "SP");
      AddAttributes(AddPart(words, "String", word.box),
                    {{"WC", XmlConfidence(word.confidence)}, {"CONTENT", word.Text()}});
    }
  }

  XmlFile out_;
  int pages_ = 0;
  int parts_ = 0;  // Of the page
};

}  // namespace

std::unique_ptr<Document> MakeAlto(std::ostream& out, const Destination& /*to*/) { return std::make_unique<Alto>(out); }

}  // namespace glyphd::reader
