// Adds an import's glyphs to its library in order, and stops at the first failure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "client/records/chunk.h"
#include "ocr/train/page_store.h"

namespace glyphd::ctl {

struct ImportTotals {
  void CountAdded(std::uint32_t id, std::size_t count, std::size_t with_labels);

  std::uint64_t added = 0;
  std::uint64_t labelled = 0;
  std::uint64_t replaced = 0;  // Entries that the same pages had given before
  std::uint32_t first_id = 0;
  std::uint32_t last_id = 0;
};

// Small chunks share a command, and so a commit. No command is sent before the last one has succeeded, so what the
// library holds after a failure is always the start of the input.
class Additions {
 public:
  // The first `skipped` glyphs are passed over. Everything here outlives the object.
  Additions(reader::Library& library, reader::PageStore& store, ImportTotals& totals, std::size_t most_in_command,
            std::uint64_t skipped);

  // Both throw what the library refuses.
  void Add(Chunk chunk);
  void Flush();

  // Says where to go on from, after a failure. Empty if no glyph was left out, or all were.
  [[nodiscard]] std::string WhereToResume() const;

 private:
  reader::Library& library_;
  reader::PageStore& store_;
  ImportTotals& totals_;
  std::size_t most_in_command_;
  std::uint64_t to_skip_;
  std::uint64_t done_;          // Glyphs that were skipped or added
  std::vector<Chunk> waiting_;  // Either all are pages at their boxes, or none is
  std::size_t waiting_records_ = 0;
};

}  // namespace glyphd::ctl
