// The text of a page that has been read.
#include "glyphd/page.h"

#include <fmt/core.h>

#include "ocr/page/parts.h"

namespace glyphd::reader {

std::string Notice::Message() const {
  if (!box) return fmt::format("{}: {}", page_name, text);
  return fmt::format("{}: {}, between ({}, {}) and ({}, {}) from the top left", page_name, text, box->left, box->top,
                     box->right, box->bottom);
}

std::string Word::Text() const {
  std::string text;
  for (const Character& character : characters) text += character.label;
  return text;
}

std::string Line::Text() const {
  std::string text;
  for (const Word& word : words) text += (text.empty() ? "" : " ") + word.Text();
  return text;
}

std::string Page::Text() const {
  std::string text;
  bool joined = false;
  const Page printed = WithLettersOnly(*this);
  for (const Region& region : printed.regions) {
    for (const Line& line : region.lines) {
      for (std::size_t at = 0; at < line.words.size(); ++at) {
        if (at > 0) text += joined && at == 1 ? '\n' : ' ';
        text += line.words[at].Text();
      }
      joined = line.end != LineEnd::kBreak;
      if (!joined) text += '\n';
      if (line.end == LineEnd::kJoinWithoutHyphen)
        text.resize(text.size() - line.words.back().characters.back().label.size());
    }
  }
  return text;
}

}  // namespace glyphd::reader
