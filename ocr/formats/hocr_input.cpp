// The text of hOCR, in the order of the file, which is its reading order.
#include <algorithm>

#include "ocr/base/text.h"
#include "ocr/formats/markup_parts.h"

namespace glyphd::reader {
namespace {

bool HasClass(XmlNode element, std::string_view name) {
  return (" " + std::string(element.Attribute("class")) + " ").find(" " + std::string(name) + " ") != std::string::npos;
}

// The standard strikes out the less likely readings. Tesseract lists its choices after the word.
bool IsAlternative(XmlNode element) {
  return element.Name() == "del" ||
         std::ranges::any_of(std::array{"lstm_choices_", "choice_", "timestep", "symbol_"},
                             [&](const char* start) { return element.Attribute("id").starts_with(start); });
}

void EndHocrLine(std::string& text) {
  text.erase(text.find_last_not_of(' ') + 1);
  if (!text.empty() && text.back() != '\n') text += '\n';
}

void AddHocrText(XmlNode node, bool in_word, std::string& text) {
  if (node.Name().empty()) {
    std::string piece = node.Text();
    std::ranges::replace_if(piece, [](unsigned char letter) { return letter < ' '; }, ' ');
    if (in_word) piece = TrimBlanks(piece);  // Its characters may be elements, each on a line of the file
    for (const char letter : piece) {
      if (letter != ' ' || (!text.empty() && text.back() != ' ' && text.back() != '\n')) text += letter;
    }
    return;
  }
  if (IsAlternative(node)) return;
  const bool word = HasClass(node, "ocrx_word") || HasClass(node, "ocr_word");
  for (const XmlNode child : node.Children()) AddHocrText(child, in_word || word, text);
  const bool line = std::ranges::any_of(
      std::array{"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"},
      [&](const char* name) { return HasClass(node, name); });
  if (line || node.Name() == "br" || node.Name() == "p" || node.Name() == "div" || node.Name() == "tr") {
    EndHocrLine(text);
  } else if ((word || node.Name() == "td") && !text.empty() && text.back() != ' ' && text.back() != '\n') {
    text += ' ';
  }
}

void AddHocrPages(XmlNode element, std::vector<MarkupPage>& pages) {
  if (HasClass(element, "ocr_page")) {
    pages.push_back(PageOfParts(NumberIn(TextAfter(element.Attribute("title"), "ppageno ")), 0, 0, {}));
    AddHocrText(element, false, pages.back().text);
    EndHocrLine(pages.back().text);
    return;
  }
  for (const XmlNode child : element.Children()) AddHocrPages(child, pages);
}

}  // namespace

std::vector<MarkupPage> PagesOfHocr(XmlNode root) {
  std::vector<MarkupPage> pages;
  AddHocrPages(root, pages);
  return pages;
}

}  // namespace glyphd::reader
