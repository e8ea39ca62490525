// A page's characters, and what follows from them.
#pragma once

#include <vector>

#include "glyphd/page.h"

namespace glyphd::reader {

// In reading order. They are const if the page is.
auto CharactersOf(auto& page) {
  std::vector<decltype(page.regions[0].lines[0].words[0].characters.data())> characters;
  for (auto& region : page.regions) {
    for (auto& line : region.lines) {
      for (auto& word : line.words) {
        for (auto& character : word.characters) characters.push_back(&character);
      }
    }
  }
  return characters;
}

// There is at least one part.
Box BoxAround(const auto& parts) {
  Box all = parts.front().box;
  for (const auto& part : parts) all = all.Union(part.box);
  return all;
}

// Drops the words, lines and regions that have no characters, and gives the others their boxes and confidences.
void SumUp(Page& page);

// Without the characters whose label is kNotALetter.
Page WithLettersOnly(Page page);

}  // namespace glyphd::reader
