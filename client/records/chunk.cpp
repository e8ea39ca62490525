#include "client/records/chunk.h"

#include <iterator>

#include "ocr/page/geometry.h"

namespace glyphd {

Chunk SplitOff(Chunk& chunk, std::size_t at) {
  const auto tail = [at]<class Items>(Items& items) {
    if (items.empty()) return Items();
    Items taken(std::move_iterator(items.begin() + at), std::move_iterator(items.end()));
    items.resize(at);
    return taken;
  };
  return {chunk.source,       chunk.first + at,   chunk.origin,     tail(chunk.records),
          tail(chunk.places), tail(chunk.labels), tail(chunk.crops)};
}

Chunk ChunkOf(const reader::Page& page) {
  Chunk chunk{.source = page.source, .origin = Origin::kImages};
  for (int line_number = 0; const reader::Region& region : page.regions) {
    for (const reader::Line& line : region.lines) {
      for (int word_number = 0; const reader::Word& word : line.words) {
        for (const reader::Character& each : word.characters) {
          chunk.records.push_back(each.record);
          chunk.places.push_back({page.number, line_number, word_number, each.confidence,
                                  FromBottom(each.box, page.height),
                                  Turned(each.box, page.width, page.height, page.quarter_turns)});
          if (page.cuts == reader::Cuts::kBoxes) chunk.labels.push_back(each.expected);
          if (!each.crop.pixels.empty()) chunk.crops.push_back(each.crop);
        }
        ++word_number;
      }
      ++line_number;
    }
  }
  return chunk;
}

}  // namespace glyphd
