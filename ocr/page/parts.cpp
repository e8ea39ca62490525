#include "ocr/page/parts.h"

namespace glyphd::reader {

void SumUp(Page& page) {
  float page_sum = 0;
  float page_count = 0;
  for (Region& region : page.regions) {
    std::erase_if(region.lines, [](const Line& line) { return line.words.empty(); });
    for (Line& line : region.lines) {
      float sum = 0;
      float count = 0;
      for (Word& word : line.words) {
        word.box = BoxAround(word.characters);
        word.confidence = 1;
        for (const Character& character : word.characters) {
          word.confidence *= character.confidence;
          sum += character.confidence;
          ++count;
        }
      }
      line.box = BoxAround(line.words);
      line.confidence = sum / count;
      page_sum += sum;
      page_count += count;
    }
    if (!region.lines.empty()) region.box = BoxAround(region.lines);
  }
  std::erase_if(page.regions, [](const Region& region) { return region.lines.empty(); });
  page.confidence = page_count == 0 ? 0 : page_sum / page_count;
}

Page WithLettersOnly(Page page) {
  std::size_t dropped = 0;
  for (Region& region : page.regions) {
    for (Line& line : region.lines) {
      for (Word& word : line.words) {
        dropped += std::erase_if(word.characters, [](const Character& each) { return each.label == kNotALetter; });
      }
      std::erase_if(line.words, [](const Word& word) { return word.characters.empty(); });
    }
  }
  if (dropped > 0) SumUp(page);
  return page;
}

}  // namespace glyphd::reader
