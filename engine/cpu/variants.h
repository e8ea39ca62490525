// The variants of the processors' kernel.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/cpu/layout.h"
#include "engine/cpu/tiles.h"

namespace glyphd {

// From kAvx2 on, each includes those before it.
enum class Instructions { kAny, kNeon, kAvx2, kAvx512, kVnni, kVbmi2 };

// Of the processor that runs this program.
bool HasInstructions(Instructions instructions);

struct CpuVariant {
  [[nodiscard]] bool Scores(const Tables& tables) const;
  // The bytes in a vector.
  [[nodiscard]] std::uint32_t Lanes() const { return needs >= Instructions::kAvx512 ? 64 : 32; }
  // The most requests that a work-item takes at a time, unless it is tuned.
  [[nodiscard]] std::uint32_t Slots() const { return scorer == CellScorer::kCodes ? 256 : 8192; }

  std::string_view name;
  CellScorer scorer;
  Instructions needs;
  std::vector<std::uint32_t> tile_requests;  // The values worth trying, the default first
  cpu_layout::Entry* entry;                  // As kernels/CMakeLists.txt has compiled it, with the defaults
};

// Those for this kind of processor, the fastest first. The last takes any model on any processor.
const std::vector<CpuVariant>& CpuVariants();

}  // namespace glyphd
