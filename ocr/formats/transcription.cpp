#include "ocr/formats/transcription.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <map>
#include <pugixml.hpp>
#include <vector>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/box_file.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostMarkupBytes = 64 << 20;

std::string_view LocalName(pugi::xml_node node) {
  const std::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

// The outermost elements below `root` that pass `test`, in order. No recursion, so any depth is safe.
template <class Test>
std::vector<pugi::xml_node> Outermost(pugi::xml_node root, Test test) {
  std::vector<pugi::xml_node> found;
  for (pugi::xml_node node = root.first_child(); node && node != root;) {
    const bool passes = test(node);
    if (passes) found.push_back(node);
    if (!passes && node.first_child()) {
      node = node.first_child();
      continue;
    }
    while (node != root && !node.next_sibling()) node = node.parent();
    if (node != root) node = node.next_sibling();
  }
  return found;
}

std::vector<pugi::xml_node> Named(pugi::xml_node root, std::string_view name) {
  return Outermost(root, [&](pugi::xml_node node) { return LocalName(node) == name; });
}

std::vector<pugi::xml_node> OfClass(pugi::xml_node root, std::initializer_list<std::string_view> classes) {
  return Outermost(root, [&](pugi::xml_node node) {
    const std::string names = fmt::format(" {} ", node.attribute("class").value());
    return std::ranges::any_of(
        classes, [&](std::string_view name) { return names.find(fmt::format(" {} ", name)) != std::string::npos; });
  });
}

// Of several versions, the one with the lowest index is the main one.
std::string TextEquivalent(pugi::xml_node owner) {
  pugi::xml_node main;
  for (const pugi::xml_node child : owner.children()) {
    if (LocalName(child) == "TextEquiv" &&
        (!main || child.attribute("index").as_int() < main.attribute("index").as_int()))
      main = child;
  }
  const std::vector<pugi::xml_node> texts = Named(main, "Unicode");
  return texts.empty() ? "" : texts[0].text().get();
}

// Regions come in the file's reading order, and after those, the ones that it leaves out.
std::string TextOfPageXml(pugi::xml_node page) {
  std::map<std::string_view, int> order;
  for (const pugi::xml_node reference : Named(page, "RegionRefIndexed"))
    order.emplace(reference.attribute("regionRef").value(), reference.attribute("index").as_int());
  std::vector<pugi::xml_node> regions = Named(page, "TextRegion");
  std::ranges::stable_sort(regions, {}, [&](pugi::xml_node region) {
    const auto found = order.find(region.attribute("id").value());
    return found == order.end() ? std::numeric_limits<int>::max() : found->second;
  });
  std::string text;
  for (const pugi::xml_node region : regions) {
    std::string lines;
    for (const pugi::xml_node line : Named(region, "TextLine")) {
      const std::string whole = TextEquivalent(line);
      if (whole.empty()) {
        for (const pugi::xml_node word : Named(line, "Word")) lines += TextEquivalent(word) + ' ';
      }
      lines += whole + '\n';
    }
    text += lines.find_first_not_of(" \n") == std::string::npos ? TextEquivalent(region) + '\n' : lines;
  }
  return text;
}

std::string TextOfAlto(pugi::xml_node page) {
  std::string text;
  for (const pugi::xml_node line : Named(page, "TextLine")) {
    for (const pugi::xml_node part : line.children()) {
      if (LocalName(part) == "String") text += std::string(" ") + part.attribute("CONTENT").value();
      if (LocalName(part) == "HYP") text += '-';
    }
    text += '\n';
  }
  return text;
}

std::string TextWithin(pugi::xml_node element) {
  std::string text;
  for (const pugi::xml_node part : Outermost(element, [](pugi::xml_node node) {
         return node.type() == pugi::node_pcdata || node.type() == pugi::node_cdata;
       })) {
    text += part.value();
  }
  std::ranges::replace(text, '\n', ' ');
  return text;
}

std::string TextOfHocr(pugi::xml_node page) {
  std::string text;
  for (const pugi::xml_node line :
       OfClass(page, {"ocr_line", "ocrx_line", "ocr_header", "ocr_caption", "ocr_textfloat"})) {
    const std::vector<pugi::xml_node> words = OfClass(line, {"ocrx_word"});
    for (const pugi::xml_node word : words) {
      std::string letters = TextWithin(word);
      std::erase(letters, ' ');  // Between the elements of its characters
      text += letters + ' ';
    }
    text += (words.empty() ? TextWithin(line) : "") + '\n';
  }
  return text;
}

// XML knows five names, and the parser would leave any other in the text.
void RefuseHtmlEntities(std::string_view xml) {
  constexpr std::array<std::string_view, 5> kKnown{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
  constexpr std::size_t kLongest = 10;
  for (std::size_t at = xml.find('&'); at != std::string_view::npos; at = xml.find('&', at + 1)) {
    const std::string_view entity = xml.substr(at, xml.substr(at, kLongest).find(';') + 1);
    const auto is_letter = [](unsigned char each) { return std::isalpha(each) != 0; };
    if (entity.size() > 3 && std::all_of(entity.begin() + 1, entity.end() - 1, is_letter) &&
        std::ranges::count(kKnown, entity) == 0) {
      RefuseInput("holds {}, which is HTML and not XML: write the character itself", entity);
    }
  }
}

// Other XML, such as a scanner's notes, often lies beside a page too.
bool HoldsText(const std::filesystem::path& markup) {
  std::string start = ReadFileStart(markup, 4096);
  std::erase(start, '\0');
  return std::ranges::any_of(std::array{"PcGts", "<alto", ":alto", "ocr_page", "ocr-system"},
                             [&](const char* mark) { return start.find(mark) != std::string::npos; });
}

}  // namespace

std::optional<std::filesystem::path> FindTranscription(const std::filesystem::path& image) {
  if (auto file = FindBeside(image, ".gt.txt")) return file;
  // As in 0001.bin.png beside 0001.gt.txt.
  if (const std::string inner = LowerExtension(image.stem()); inner == ".bin" || inner == ".nrm") {
    if (auto file = FindBeside(image.parent_path() / image.stem(), ".gt.txt")) return file;
  }
  for (const char* extension : {".xml", ".page.xml", ".alto.xml", ".page", ".alto", ".hocr"}) {
    if (auto file = FindBeside(image, extension); file && HoldsText(*file)) return file;
  }
  auto boxes = FindBeside(image, ".box");
  return boxes && TextOfLineBoxes(ReadTextFile(*boxes)) ? boxes : std::nullopt;
}

std::filesystem::path NameOfPage(const std::filesystem::path& file, int number) {
  return file.parent_path() / fmt::format("{}-{:04}{}", file.stem().string(), number + 1, file.extension().string());
}

std::string ReadTranscription(const std::filesystem::path& file) {
  const std::string extension = LowerExtension(file);
  if (extension == ".txt") return std::string(CheckedText(ReadTextFile(file)));
  if (extension == ".box") return TextOfLineBoxes(ReadTextFile(file)).value_or("");
  if (std::filesystem::file_size(file) > kMostMarkupBytes)
    RefuseInput("is past the limit of {} MiB", kMostMarkupBytes >> 20);
  return TextOfMarkup(ReadFileStart(file, std::filesystem::file_size(file)));
}

std::string TextOfMarkup(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_ws_pcdata);
  if (!result) RefuseInput("is not well-formed XML, at byte {}: {}", result.offset, result.description());
  RefuseHtmlEntities(xml);
  const std::string_view root = LocalName(document.document_element());
  const auto text_of = root == "PcGts" ? TextOfPageXml : root == "alto" ? TextOfAlto : TextOfHocr;
  const std::vector<pugi::xml_node> pages =
      text_of == TextOfHocr ? OfClass(document, {"ocr_page"}) : Named(document, "Page");
  if (pages.empty()) RefuseInput("holds no page of PAGE XML, ALTO or hOCR");
  std::string text;
  for (const pugi::xml_node page : pages) text += text_of(page) + '\f';
  return text;
}

}  // namespace glyphd::reader
