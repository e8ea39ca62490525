// The bytes of library entries, as library files and dumps both hold them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/library/snapshot.h"

namespace glyphd {

// Id, record and the label's length; the label follows.
inline constexpr std::size_t kStoredEntryBytes = sizeof(std::uint32_t) + sizeof(Record) + 1;

void AppendEntry(std::string& bytes, const Entry& entry);

// What is stored of a library besides its entries.
struct LibraryHead {
  std::string model;
  std::string encoder;
  std::uint32_t next_id = 0;
  std::uint32_t size = 0;
  std::string fingerprint;
};

// Gathers stored entries, in order of id, into a library. Every member throws Error (kInvalid) for what does not fit.
class LibraryBuilder {
 public:
  // `stored_bytes` is at least the size of all that Read will be given, and bounds the memory taken on the head's word.
  LibraryBuilder(LibraryHead head, std::size_t stored_bytes);

  void Read(std::string_view entries);
  // Checks the number of entries and the fingerprint.
  Snapshot Finish() &&;

 private:
  LibraryHead head_;
  std::vector<std::uint32_t> ids_;
  std::vector<Record> records_;
  std::vector<std::string> labels_;  // Up to the last entry that has one
};

}  // namespace glyphd
