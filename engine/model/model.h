// The cost tables of a library, and the score that they define.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "engine/model/attachments.h"
#include "glyphd/record.h"

namespace glyphd {

inline constexpr std::size_t kLevels = 16;
inline constexpr int kMaxDifference = 255;
inline constexpr std::array<std::string_view, kMetrics> kMetricNames = {"height", "width",  "area",   "aspect",
                                                                        "top",    "bottom", "bearing"};

struct Tables {
  using Metric = std::array<std::uint16_t, 2 * kMaxDifference + 1>;

  std::array<std::array<std::uint16_t, kLevels>, kLevels> cell{};  // [request level][candidate level]
  std::array<Metric, kMetrics> metrics{};                          // [metric][request - candidate + 255]

  // Whether the cells cost the bits that differ, as under "hamming".
  [[nodiscard]] bool CountsBits() const;
  bool operator==(const Tables&) const = default;
};

// Immutable, and safe to share between threads.
struct Model {
  static constexpr std::size_t kMaxTextBytes = 32 * 1024;

  // Throws Error (kInvalid, or kLimit past kMaxTextBytes) naming the line or key to mend.
  static std::shared_ptr<const Model> Parse(std::string_view toml);
  static std::shared_ptr<const Model> Default();

  Tables tables;
  std::string text;  // As given
  Attachments attachments;
};

// The definition of the score. It cannot overflow: 71 terms of at most 65,535.
[[gnu::always_inline]] inline std::uint32_t Score(const Tables& tables, const Record& request,
                                                  const Record& candidate) {
  std::uint32_t score = 0;
  for (std::size_t pair = 0; pair < kCells / 2; ++pair) {
    score += tables.cell[request.cells[pair] >> 4U][candidate.cells[pair] >> 4U];
    score += tables.cell[request.cells[pair] & 15U][candidate.cells[pair] & 15U];
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    if (request.Knows(metric) && candidate.Knows(metric)) {
      score += tables.metrics[metric][request.metrics[metric] - candidate.metrics[metric] + kMaxDifference];
    }
  }
  return score;
}

[[gnu::always_inline]] inline std::uint32_t ScoreOfMetrics(const Tables& tables, const Record& request,
                                                           const Record& candidate) {
  std::uint32_t score = 0;
  const unsigned known = request.known & candidate.known;
#pragma GCC unroll 7
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    score += (known >> metric & 1U) *
             tables.metrics[metric][request.metrics[metric] - candidate.metrics[metric] + kMaxDifference];
  }
  return score;
}

// `score` plus the cost of the cells, where that is below `bound`; otherwise some number that is not.
[[gnu::always_inline]] inline std::uint32_t AddCellsUpTo(const Tables& tables, const Record& request,
                                                         const Record& candidate, std::uint32_t score,
                                                         std::uint32_t bound) {
  for (std::size_t first = 0; first < kCells / 2 && score < bound; first += 8) {
#pragma GCC unroll 8
    for (std::size_t pair = first; pair < first + 8; ++pair) {
      score += tables.cell[request.cells[pair] >> 4U][candidate.cells[pair] >> 4U];
      score += tables.cell[request.cells[pair] & 15U][candidate.cells[pair] & 15U];
    }
  }
  return score;
}

}  // namespace glyphd
