// The text of a page that has been read.
#include "glyphd/reader.h"

namespace glyphd::reader {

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
  for (const Region& region : regions) {
    for (const Line& line : region.lines) text += line.Text() + '\n';
  }
  return text;
}

}  // namespace glyphd::reader
