// Reads pages with one library.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "ocr/inputs.h"

namespace glyphd::reader {

// What Chunk::made holds for a page that was read. The chunk has a record and a place for each of its characters.
struct PageReading {
  Page page;
  std::exception_ptr failure;  // Of the library, which ends the whole job
};

class Typeface;

class PageReader {
 public:
  // Fetches the library's labels and notes. The library outlives the reader.
  explicit PageReader(Library& library);

  [[nodiscard]] bool HasLabels() const;
  // Safe from any thread.
  [[nodiscard]] Chunk Read(ScannedPage scanned, bool crops) const;

 private:
  Library& library_;
  std::shared_ptr<const Typeface> typeface_;
};

// The chance that a character is right, from its share of the paths and its score.
float Confidence(float share, unsigned score);

// In reading order.
std::vector<const Character*> CharactersOf(const Page& page);

// Fills in the boxes and confidences of the words, lines and regions from those of their characters.
void SumUp(Page& page);

}  // namespace glyphd::reader
