// What the readers yield.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "glyphd/page.h"
#include "ocr/image/picture.h"
#include "ocr/page/labelled_box.h"

namespace glyphd {

using namespace reader;

inline std::vector<std::string> TextsOf(const std::vector<Notice>& notices) {
  std::vector<std::string> texts;
  for (const Notice& notice : notices) texts.push_back(notice.text);
  return texts;
}

struct Place {
  PageBox box;
  Break before = Break::kNone;
};

// Consecutive glyphs of one file: a whole page, one glyph image, or a run of rows or characters. It may hold none.
struct Chunk {
  std::string source;       // The file's path
  std::uint64_t first = 0;  // How many glyphs of this file came before
  int page = 0;             // From 0, as in a .box file
  int page_width = 0;       // Zero unless the chunk is a page
  int page_height = 0;
  int quarter_turns = 0;  // Clockwise, that make its text upright
  bool encoded = false;   // Our encoder made the records, which suit only a library of kEncoderName

  // The last three are each empty, or as long as the first.
  std::vector<Record> records;
  std::vector<Place> places;        // Pages only
  std::vector<std::string> labels;  // Where the input has them. Valid UTF-8, at most 255 bytes; "" is unlabelled
  std::vector<Picture> crops;       // With ReadOptions::crops, for all but records and codes

  std::uint64_t digest = 0;  // Of the ink of a page that was cut at its boxes
  std::any made;             // Whatever else a Source from another library made of a page

  SetAside set_aside;
  std::vector<std::string> warnings;  // Whole messages, which name the file
  std::string error;                  // If not empty: why this file or page gave nothing (more). Names the file
};

}  // namespace glyphd
