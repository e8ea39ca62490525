// Keeps track of which entries each page gave a library, so that a corrected page takes the place of the earlier one.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "client/records/chunk.h"
#include "glyphd/reader.h"
#include "ocr/recognise/notes.h"

namespace glyphd::reader {

// All that one page teaches.
struct PageEntries {
  std::uint64_t digest = 0;  // Of the page's ink, by which it is known under any name
  std::vector<Record> records;
  std::vector<std::string> labels;
  PageNote note;            // PageStore::Replace fills in its ids
  std::size_t removed = 0;  // And this
  std::string misread;      // Of a line that was proofread: its text before that
};

// From a page that was cut at its boxes.
PageEntries EntriesOfBoxes(const Chunk& page);

class PageStore {
 public:
  explicit PageStore(Library& library) : library_(library) {}

  // Those of the entries that pages other than these gave, or that came from no page.
  [[nodiscard]] std::vector<Library::Entry> EntriesApartFrom(std::span<const std::uint64_t> digests) const;
  // Also removes what corrections overrule. Adds before it removes, so that a failure loses nothing.
  void Replace(std::span<PageEntries> pages);

 private:
  struct Ids {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  [[nodiscard]] Ids IdsOf(std::uint64_t digest) const;

  Library& library_;
};

}  // namespace glyphd::reader
