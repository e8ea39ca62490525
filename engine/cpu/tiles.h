// A segment in the forms that the processors' kernel reads.
#pragma once

#include <cstdint>
#include <new>
#include <vector>

#include "engine/library/segment.h"

namespace glyphd {

// Which of the kernel's files scores the cells.
enum class CellScorer { kShuffle, kDot, kCodes };

// Aligns memory for any vector, and as OpenCL wants it for a buffer.
template <typename T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{128};

  // NOLINTBEGIN(readability-identifier-naming): the names are the standard library's
  T* allocate(std::size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* memory, std::size_t /*count*/) { operator delete(memory, kAlignment); }
  // NOLINTEND(readability-identifier-naming)
  bool operator==(const AlignedAllocator&) const = default;
};
using AlignedBytes = std::vector<std::byte, AlignedAllocator<std::byte>>;

// Scan::tiles, as cpu_sieve.cl or cpu_codes.cl describes it, for vectors of `lanes` bytes.
AlignedBytes PackTiles(const Segment& segment, CellScorer scorer, std::uint32_t lanes);

// Scan::groups. `groups` has, for each entry, the first index with its label.
AlignedBytes PackGroups(const Segment& segment, const std::vector<std::uint32_t>& groups);

}  // namespace glyphd
