// Glyphs as a flat batch of records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ocr/page/labelled_box.h"

namespace glyphd {

// Where a glyph of a page stands. All count from 0.
struct Place {
  int page = 0;
  int line = 0;  // In its page
  int word = 0;  // In its line
  float confidence = 0;
  reader::PageBox box;
  reader::Box upright;  // On the page once it is turned to be read
};

enum class Origin : std::uint8_t {
  kRecords,  // As they were stored
  kImages,   // Our encoder made them, so they suit only a library of kEncoderName
  kCodes,    // Bare cells, with no metrics
};

// Consecutive glyphs of one file: a page, one glyph image, or a run of rows or characters. It may hold none.
struct Chunk {
  std::string source;       // The file's path
  std::uint64_t first = 0;  // How many glyphs of this file came before
  Origin origin = Origin::kRecords;

  // The last three are each empty, or as long as the first.
  std::vector<Record> records;
  std::vector<Place> places;           // Pages only
  std::vector<std::string> labels;     // Where the input has them. Valid UTF-8, at most 255 bytes; "" is unlabelled
  std::vector<reader::Picture> crops;  // If they were asked for, for all but records and codes

  std::vector<std::string> warnings;  // These two do not name the file
  std::string error;                  // If not empty: why the file gave nothing (more)
};

// Takes glyphs [at, end) out of `chunk`.
Chunk SplitOff(Chunk& chunk, std::size_t at);

// A page's characters, flat.
Chunk ChunkOf(const reader::Page& page);

}  // namespace glyphd
