// ALTO 4.2, measured in pixels.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/document.h"
#include "ocr/formats/region_names.h"
#include "ocr/formats/xml_writer.h"

namespace glyphd::reader {
namespace {

constexpr const char* kAltoNamespace = "http://www.loc.gov/standards/alto/ns-v4#";

std::string TagOf(RegionType type) { return fmt::format("type_{}", static_cast<int>(type)); }

class Alto final : public Document {
 public:
  Alto(std::ostream& out, const Destination& to) : out_(out), file_(to.file) {}

  void Add(const Page& page) override {
    if (pages_++ == 0) Begin(page);
    if (page.source != source_) StartInput(page);
    XmlIds ids(pages_);
    out_.Open("Page", {{"ID", ids.Take("", "page")},
                       {"PHYSICAL_IMG_NR", std::to_string(pages_before_ + page.number + 1)},
                       {"WIDTH", std::to_string(page.width)},
                       {"HEIGHT", std::to_string(page.height)},
                       {"PC", page.regions.empty() ? "" : XmlConfidence(page.confidence)}});
    OpenPart("PrintSpace", "", {0, 0, page.width, page.height});
    for (const Region& region : page.regions) {
      for (const Region& block : region.outline.empty() ? ParagraphsOf(region) : std::vector{region}) {
        OpenPart("TextBlock", ids.Take(block.id, "block"), block.box);
        out_.Add({{"TAGREFS", TagOf(block.type)},
                  {"ROTATION", page.quarter_turns == 0 ? "" : std::to_string(90 * page.quarter_turns)}});
        PutShape(block.outline, block.box);
        for (const Line& line : block.lines) PutLine(line, ids.Take(line.id, "line"));
        out_.Close();
      }
    }
    out_.Close(2);
  }

  void Finish() override { out_.Finish(); }

 private:
  // Images are the pages of one book, and are numbered on. A PDF is a document with numbers of its own.
  void StartInput(const Page& page) {
    has_pdf_ |= LowerExtension(page.source) == ".pdf";
    if (has_pdf_ && pages_ > 1)
      RefuseInput("a PDF cannot share an ALTO file with other inputs: give --format alto --output FOLDER/");
    source_ = page.source;
    pages_before_ += std::exchange(pages_in_source_, page.pages_in_file);
  }

  void Begin(const Page& page) {
    out_.Open("alto", {{"xmlns", kAltoNamespace},
                       {"xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"},
                       {"xsi:schemaLocation",
                        fmt::format("{} http://www.loc.gov/standards/alto/v4/alto-4-2.xsd", kAltoNamespace)}});
    out_.Open("Description");
    out_.Put("MeasurementUnit", {}, "pixel");
    out_.Open("sourceImageInformation");
    out_.Put("fileName", {}, ImageNameIn(file_, page));
    out_.Close();
    out_.Open("Processing", {{"ID", "reading"}});
    out_.Open("processingSoftware");
    out_.Put("softwareName", {}, "glyphd");
    out_.Put("softwareVersion", {}, GLYPHD_VERSION);
    out_.Close(3);
    out_.Open("Tags");
    for (const RegionNames& names : kRegionNames)
      out_.Put("OtherTag", {{"ID", TagOf(names.type)}, {"LABEL", names.alto}});
    out_.Close();
    out_.Open("Layout");
  }

  void OpenPart(const char* name, const std::string& id, const Box& box) {
    out_.Open(name, {{"ID", id},
                     {"HPOS", std::to_string(box.left)},
                     {"VPOS", std::to_string(box.top)},
                     {"WIDTH", std::to_string(box.Width())},
                     {"HEIGHT", std::to_string(box.Height())}});
  }

  void PutShape(const std::vector<Point>& outline, const Box& box) {
    out_.Open("Shape");
    out_.Put("Polygon", {{"POINTS", XmlPoints(outline, box)}});
    out_.Close();
  }

  void PutLine(const Line& line, const std::string& id) {
    OpenPart("TextLine", id, line.box);
    out_.Add({{"BASELINE", XmlPoints(line.baseline)}});
    PutShape(line.outline, line.box);
    for (int number = 0; const Word& word : line.words) {
      if (number > 0) out_.Put("SP");
      OpenPart("String", fmt::format("{}_word_{}", id, ++number), word.box);
      out_.Add({{"WC", XmlConfidence(word.confidence)}, {"CONTENT", word.Text()}});
      out_.Close();
    }
    out_.Close();
  }

  XmlWriter out_;
  std::filesystem::path file_;
  int pages_ = 0;
  std::string source_;  // Of the last page
  int pages_in_source_ = 0;
  int pages_before_ = 0;
  bool has_pdf_ = false;
};

}  // namespace

std::unique_ptr<Document> MakeAlto(std::ostream& out, const Destination& to) { return std::make_unique<Alto>(out, to); }

}  // namespace glyphd::reader
