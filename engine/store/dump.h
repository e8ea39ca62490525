// A whole library as bytes, for backups and replicas. docs/operations.md gives the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "engine/library/snapshot.h"

namespace glyphd {

inline constexpr std::size_t kDumpPageBytes = 512 * 1024;

struct DumpPage {
  std::string bytes;
  std::uint64_t next;  // The cursor of the following page; 0 after the last
};

// Start at cursor 0, and take every page from the same snapshot. A dump is its pages, end to end.
// A page has at most `max_bytes`, except that it always makes progress: the first holds the whole model.
DumpPage DumpFrom(const Snapshot& library, std::uint64_t cursor, std::size_t max_bytes = kDumpPageBytes);

// `pieces`, end to end, are one dump; they may be cut anywhere. Throws Error: kInvalid for a dump that is cut off,
// damaged, mixed from two versions or of a newer format, kLimit for more than `max_entries`.
Snapshot ReadDump(std::span<const std::string> pieces, std::size_t max_entries);

}  // namespace glyphd
