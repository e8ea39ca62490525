// Keeps track of which entries each page gave a library, so that a corrected page takes the place of the earlier one.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "glyphd/reader_library.h"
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

// Each change is all or nothing, and is worked out again if another writer gets in first.
class PageStore {
 public:
  explicit PageStore(Library& library) : library_(library) {}

  // Those of the labelled entries that pages other than these gave, or that came from no page.
  [[nodiscard]] std::vector<Library::Entry> EntriesApartFrom(std::span<const std::uint64_t> digests);
  // Also removes what corrections overrule. A page that teaches nothing is forgotten.
  void Replace(std::span<PageEntries> pages);
  // Removes the notes that are damaged, and with `entries`, the labelled entries that no page gave. Returns that
  // change.
  Amendment Prune(bool entries);

 private:
  Library& library_;
};

}  // namespace glyphd::reader
