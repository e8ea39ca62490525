// The two values that cross every boundary of glyphd: a glyph, and the answer for it.
// Their bytes in memory are their bytes on the wire and in files.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace glyphd {

inline constexpr std::size_t kCells = 64;
inline constexpr std::size_t kMetrics = 7;
inline constexpr std::uint16_t kAllClasses = 0xFFFF;
inline constexpr std::uint16_t kLoosestBound = 0xFFFF;
inline constexpr std::uint32_t kNoLimit = 0xFFFFFFFF;
inline constexpr std::uint32_t kNoMatch = 0xFFFFFFFF;

// Positions in Record::metrics, and bits of Record::known.
enum Metric : std::uint8_t { kHeight, kWidth, kArea, kAspect, kTop, kBottom, kBearing };

// A request or a library entry. Any 48 bytes are valid.
struct Record {
  std::array<std::uint8_t, kCells / 2> cells{};  // 8 x 8 ink levels 0-15, row by row; the first in the high half
  std::array<std::uint8_t, kMetrics> metrics{};
  std::uint8_t known = 0;               // Bit m is set where metric m is known; bit 7 is ignored
  std::uint16_t classes = kAllClasses;  // A request and a candidate must share a class
  std::uint16_t bound = kLoosestBound;  // Only scores below this match; ignored in an entry
  std::uint32_t limit = kNoLimit;       // Only ids below this match; ignored in an entry

  [[nodiscard]] constexpr unsigned Level(std::size_t cell) const {
    return cell % 2 == 0 ? cells[cell / 2] >> 4U : cells[cell / 2] & 15U;
  }
  constexpr void SetLevel(std::size_t cell, unsigned level) {
    std::uint8_t& pair = cells[cell / 2];
    pair = static_cast<std::uint8_t>(cell % 2 == 0 ? (pair & 15U) | level << 4U : (pair & 0xF0U) | level);
  }
  [[nodiscard]] constexpr bool Knows(std::size_t metric) const { return (known >> metric & 1U) != 0; }

  bool operator==(const Record&) const = default;
};

// A match, or with id kNoMatch and the request's bound as its score, the lack of one.
struct Result {
  std::uint32_t id = kNoMatch;
  std::uint16_t score = kLoosestBound;
  std::uint16_t reserved = 0;

  [[nodiscard]] constexpr bool Matched() const { return id != kNoMatch; }

  bool operator==(const Result&) const = default;
};

static_assert(sizeof(Record) == 48 && sizeof(Result) == 8 && std::endian::native == std::endian::little);

}  // namespace glyphd
