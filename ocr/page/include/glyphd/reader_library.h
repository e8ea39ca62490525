// The library that the reader matches against and learns into, wherever that is kept.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/record.h"

namespace glyphd::reader {

// The matcher that the reader works with. Top is called from several threads at once. Every member may throw Error.
class Library {
 public:
  struct Entry {
    std::uint32_t id;
    Record record;
    std::string label;
  };
  using Notes = std::map<std::string, std::string>;

  virtual ~Library() = default;

  // k results for each record: the best of each label, up to `margin` above the best of all, padded with no-match.
  virtual std::vector<Result> Top(std::span<const Record> records, unsigned k, std::uint16_t margin) = 0;
  // All that have a label.
  virtual std::vector<Entry> Entries() = 0;
  // Gives the first new id.
  virtual std::uint32_t Add(std::span<const Record> records, std::span<const std::string> labels) = 0;
  virtual void Remove(std::span<const std::uint32_t> ids) = 0;
  virtual Notes ReadNotes(std::string_view prefix) = 0;
  // An empty note is deleted.
  virtual void WriteNotes(const Notes& notes) = 0;
};

}  // namespace glyphd::reader
