// hOCR 1.2, as XHTML that HTML parsers read alike.
#include <fmt/core.h>

#include <algorithm>

#include "ocr/formats/document.h"
#include "ocr/formats/region_names.h"
#include "ocr/formats/xml_writer.h"
#include "ocr/page/geometry.h"

namespace glyphd::reader {
namespace {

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

std::string PageProperties(const Page& page, const std::string& image) {
  std::string properties = fmt::format(R"(image "{}"; {}; ppageno {})", HocrFileName(image),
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
  Hocr(std::ostream& out, const Destination& to) : out_(out, /*html=*/true), file_(to.file) {
    std::string capabilities = "ocr_page ocr_par ocr_line ocrx_word ocrp_wconf";
    for (const RegionNames& names : kRegionNames) capabilities.append(" ").append(names.hocr);
    out_.Open("html", {{"xmlns", "http://www.w3.org/1999/xhtml"}});
    out_.Open("head");
    out_.Put("meta", {{"http-equiv", "Content-Type"}, {"content", "text/html; charset=utf-8"}});
    out_.Put("title", {}, "glyphd");
    out_.Put("meta", {{"name", "ocr-system"}, {"content", "glyphd " GLYPHD_VERSION}});
    out_.Put("meta", {{"name", "ocr-capabilities"}, {"content", capabilities}});
    out_.Close();
    out_.Open("body");
  }

  void Add(const Page& page) override {
    XmlIds ids(++pages_);
    const auto open = [&](const char* tag, const char* kind, const std::string& properties, std::string_view id = {}) {
      out_.Open(tag, {{"class", kind}, {"id", ids.Take(id, kind)}, {"title", properties}});
    };
    open("div", "ocr_page", PageProperties(page, ImageNameIn(file_, page)));
    for (const Region& region : page.regions) {
      open("div", NamesOf(region.type).hocr, HocrBox(region.box), region.id);
      for (const Region& paragraph : ParagraphsOf(region)) {
        open("p", "ocr_par", HocrBox(paragraph.box));
        for (const Line& line : paragraph.lines) {
          open("span", "ocr_line", LineProperties(line, page.quarter_turns), line.id);
          for (const Word& word : line.words) {
            open("span", "ocrx_word", fmt::format("{}; x_wconf {:.0f}", HocrBox(word.box), 100 * word.confidence));
            out_.AddLines(std::array{word.Text()});
            out_.Close();
          }
          out_.Close();
        }
        out_.Close();
      }
      out_.Close();
    }
    out_.Close();
  }

  void Finish() override { out_.Finish(); }

 private:
  XmlWriter out_;
  std::filesystem::path file_;
  int pages_ = 0;
};

}  // namespace

std::unique_ptr<Document> MakeHocr(std::ostream& out, const Destination& to) { return std::make_unique<Hocr>(out, to); }

}  // namespace glyphd::reader
