// The host's view of the structures in kernels/cpu_layout.cl, which describes them.
#pragma once

#include <array>
#include <cstdint>

#include "engine/model/model.h"

namespace glyphd::cpu_layout {

inline constexpr std::uint32_t kColumns = 32;
inline constexpr std::uint32_t kMostEntries = (1U << 24U) - 1;  // A key has 24 bits for an index
inline constexpr std::uint32_t kLargeTag = 0xFFFF;
inline constexpr std::size_t kSpareBoxes = 3;  // The kernel reads boxes four at a time
inline constexpr std::size_t kPlanes = 4;

constexpr std::size_t PlaceOfCell(std::size_t cell) { return cell * 27 % kCells; }

template <typename T, std::size_t kRows, std::size_t kLength>
using Grid = std::array<std::array<T, kLength>, kRows>;

struct Leaf {
  std::array<std::uint8_t, kCells / 2 * kColumns> cells;
  Grid<std::uint8_t, kMetrics, kColumns> metrics;
  std::array<std::uint8_t, kColumns> known;
  std::array<std::uint16_t, kColumns> norms;
  std::array<std::uint16_t, kColumns> classes;
  std::array<std::uint32_t, kColumns> indexes;
  std::array<std::uint8_t, kColumns> lowest;
  std::array<std::uint8_t, kColumns> highest;
};

struct Box {
  std::array<std::uint16_t, kCells> rows;
  std::array<std::uint32_t, kMetrics> low;
  std::array<std::uint32_t, kMetrics> high;
  std::uint32_t first_index;
  std::uint32_t classes;
};

struct BoxTags {
  std::uint16_t count;
  std::array<std::uint16_t, 3> tags;
};

struct Costs {
  std::array<Grid<std::uint8_t, 256, 2 * kLevels>, kPlanes> planes;
  Grid<std::uint8_t, kLevels * kLevels, kLevels> floors;
  std::array<Grid<std::uint8_t, 3, 16>, 8> gaps;
  Grid<std::uint8_t, 256, 8> bits;
  Grid<std::uint16_t, kLevels, kLevels> cell;
  Grid<std::uint16_t, kMetrics, 800> metrics;
  std::array<std::uint16_t, kPlanes> plane_units;
  std::uint16_t plane_count;
  std::uint16_t floor_unit;
  std::uint16_t square_weight;
  std::uint16_t has_metrics;
};

struct Launch {
  std::uint32_t requests;
  std::uint32_t requests_per_item;
  std::uint32_t k;
  std::uint32_t margin;
  std::uint32_t sieve;
  std::uint32_t entries;
  std::uint32_t has_eligible;
  std::uint32_t has_groups;
  std::uint32_t has_shortlists;
  std::uint32_t match_room;
  std::uint32_t give_up_at;
  std::uint32_t ranges_at;
  std::uint32_t listed_at;
  std::uint32_t counters_at;
};

struct Counters {
  std::uint32_t next_request;
  std::uint32_t matches;
  std::uint64_t pairs;
};

}  // namespace glyphd::cpu_layout
