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

// Of files and dumps alike. It is the only one written. Version 1, which has no notes, is read too.
inline constexpr std::uint32_t kNewestFormat = 2;

// What is stored of a library besides its entries.
struct LibraryHead {
  std::string model;
  std::string encoder;
  std::uint32_t next_id = 0;
  std::uint32_t size = 0;
  std::string fingerprint;
  Notes notes;
};

// Gathers stored entries, in order of id, into a library. Every member throws Error (kInvalid) for what does not fit.
class LibraryBuilder {
 public:
  explicit LibraryBuilder(LibraryHead head);

  void Read(std::string_view entries);
  // Whether there are as many entries as the head says.
  [[nodiscard]] bool Full() const { return library_.Size() + ids_.size() >= head_.size; }
  // Checks the number of entries and the fingerprint.
  Snapshot Finish() &&;

 private:
  void AddSegment(std::uint32_t next_id);

  LibraryHead head_;
  Snapshot library_;
  // The entries of the next segment
  std::vector<std::uint32_t> ids_;
  std::vector<Record> records_;
  std::vector<std::string> labels_;  // Up to the last entry that has one
};

}  // namespace glyphd
