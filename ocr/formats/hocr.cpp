// hOCR 1.2, as XHTML that HTML parsers read alike.
#include <fmt/core.h>

#include <algorithm>

#include "ocr/formats/document.h"
#include "ocr/formats/xml.h"
#include "ocr/formats/xml_file.h"
#include "ocr/page/geometry.h"

namespace glyphd::reader {
namespace {

constexpr std::string_view kHocrHead = R"(<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
 <head>
  <meta http-equiv="Content-Type" content="text/html; charset=utf-8" />
  <title>glyphd</title>
  <meta name="ocr-system" content="glyphd )" GLYPHD_VERSION R"(" />
  <meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf" />
 </head>
 <body>
)";

std::string HocrBox(const Box& box) {
  return fmt::format("bbox {} {} {} {}", box.left, box.top, box.right, box.bottom);
}

// Readers split the properties at every semicolon, quoted or not, so a name spells those as an address would.
std::string HocrFileName(std::string_view path) {
  std::string name;
  for (const char letter : path) {
    name += letter == ';' ? "%3B" : letter == '"' ? "%22" : std::string_view(&letter, 1);
  }
  return name;
}

std::string PageProperties(const Page& page) {
  std::string properties = fmt::format(R"(image "{}"; {}; ppageno {})", HocrFileName(page.source),
                                       HocrBox({0, 0, page.width, page.height}), page.number);
  if (page.resolution >= 1) properties += fmt::format("; scan_res {0:.0f} {0:.0f}", page.resolution);
  return properties;
}

// A baseline is a slope, and a depth below the bottom left corner of the box. It is defined only for upright text.
std::string LineProperties(const Line& line, int quarter_turns) {
  if (quarter_turns != 0) return fmt::format("{}; textangle {}", HocrBox(line.box), 90 * quarter_turns);
  const double left = BaselineAt(line, line.box.left);
  const double slope = (BaselineAt(line, line.box.right) - left) / std::max(1, line.box.right - line.box.left);
  return fmt::format("{}; baseline {:.4f} {:.0f}", HocrBox(line.box), slope, left - line.box.bottom);
}

class Hocr final : public Document {
 public:
  explicit Hocr(std::ostream& out) : out_(out) { out_.Put(kHocrHead); }

  void Add(const Page& page) override {
    ++pages_;
    pugi::xml_document document;
    int parts = 0;
    const auto add = [&](pugi::xml_node parent, const char* tag, const char* kind, const std::string& properties,
                         std::string_view text = {}) {
      const std::string id = fmt::format("{}_{}_{}", kind, pages_, parts++);
      return AddElement(parent, tag, {{"class", kind}, {"id", id}, {"title", properties}}, text);
    };
    const pugi::xml_node whole = add(document, "div", "ocr_page", PageProperties(page));
    for (const Region& region : page.regions) {
      // Many readers look for lines only within paragraphs.
      const pugi::xml_node paragraph =
          add(add(whole, "div", "ocr_carea", HocrBox(region.box)), "p", "ocr_par", HocrBox(region.box));
      for (const Line& line : region.lines) {
        const pugi::xml_node words = add(paragraph, "span", "ocr_line", LineProperties(line, page.quarter_turns));
        for (const Word& word : line.words) {
          add(words, "span", "ocrx_word", fmt::format("{}; x_wconf {:.0f}", HocrBox(word.box), 100 * word.confidence),
              word.Text());
        }
      }
    }
    out_.Put(whole, 2, pugi::format_indent | pugi::format_no_empty_element_tags);
  }

  void Finish() override {
    out_.Put(" </body>\n</html>\n");
    out_.End();
  }

 private:
  XmlFile out_;
  int pages_ = 0;
};

}  // namespace

std::unique_ptr<Document> MakeHocr(std::ostream& out, const Destination& /*to*/) { return std::make_unique<Hocr>(out); }

}  // namespace glyphd::reader
