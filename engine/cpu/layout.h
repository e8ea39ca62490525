// The host's view of the structures in kernels/cpu_layout.cl, which describes them.
#pragma once

#include <array>
#include <cstdint>

#include "engine/model/model.h"

namespace glyphd::cpu_layout {

inline constexpr std::uint32_t kColumns = 32;
inline constexpr std::uint32_t kMostEntries = (1U << 22U) - 1;  // A key has 22 bits for an index
inline constexpr std::uint32_t kLargeTag = 0xFFFF;
inline constexpr std::uint32_t kMostKeys = 1U << 17U;
inline constexpr std::uint32_t kFewKeys = 4;
inline constexpr int kFarUnit = 32;
inline constexpr std::size_t kPlanes = 4;

template <typename T, std::size_t kRows, std::size_t kLength>
using Grid = std::array<std::array<T, kLength>, kRows>;

using Order = std::array<std::uint8_t, kCells>;

struct Leaf {
  Grid<std::uint8_t, 2, 16 * kColumns> cells;
  Grid<std::uint16_t, 2, kColumns> norms;
  Grid<std::uint8_t, kMetrics, kColumns> metrics;
  std::array<std::uint8_t, kColumns> known;
  std::array<std::uint16_t, kColumns> classes;
  std::array<std::uint32_t, kColumns> indexes;
  std::uint32_t first_window;
  std::array<std::uint8_t, kMetrics + 1> windows_up_to;
  std::array<std::uint32_t, 13> spare;
};

struct Window {
  std::uint8_t metric;
  std::uint8_t lowest;
};

struct Boxes {
  Order order;
  Grid<std::uint8_t, kCells, 2 * kColumns> ends;
  Grid<std::uint16_t, kCells, kColumns> floors;
  Grid<std::uint8_t, kMetrics, kColumns> low;
  Grid<std::uint8_t, kMetrics, kColumns> high;
  std::array<std::uint32_t, kColumns> first_indexes;
  std::array<std::uint16_t, kColumns> classes;
};

struct BoxTags {
  std::uint16_t count;
  std::array<std::uint16_t, 3> tags;
};

using Row = std::array<std::uint8_t, kLevels>;
using Rows = std::array<Row, 4>;

struct alignas(64) Costs {
  Grid<Rows, kPlanes, 256> planes;
  std::array<Rows, 256> floors;
  Grid<Rows, kMetrics, 2> gaps;
  std::array<Rows, kLevels> sides;
  Grid<std::uint16_t, 256, 8> bits;
  Grid<std::uint16_t, kLevels, kLevels> cell;
  Grid<std::uint16_t, kMetrics, 800> metrics;
  std::array<std::uint16_t, kPlanes> plane_units;
  std::uint16_t plane_count;
  std::uint16_t floor_unit;
  std::uint16_t square_weight;
  std::uint16_t metric_count;
};

struct Launch {
  std::uint32_t requests;
  std::uint32_t requests_per_item;
  std::uint32_t k;
  std::uint32_t row_keys;
  std::uint32_t margin;
  std::uint32_t sieve;
  std::uint32_t home_branches;
  std::uint32_t home_leaves;
  std::uint32_t entries;
  std::uint32_t has_eligible;
  std::uint32_t has_groups;
  std::uint32_t has_shortlists;
  std::uint32_t match_room;
  std::uint32_t give_up_at;
};

struct Counters {
  std::uint32_t next_request;
  std::uint32_t matches;
  std::uint64_t pairs;
};

// What the host gives of a Scan in cpu_collect.cl.
struct Arguments {
  Launch launch;
  const Costs* costs;
  const std::byte* tiles;
  const Record* records;
  const std::uint32_t* ids;
  const std::uint32_t* eligible;
  const std::byte* groups;
  const Record* requests;
  const void* ranges;
  const std::uint32_t* listed;
  Counters* counters;
  std::byte* output;
};

// The kernel as a function. It may run on several threads at once, each with its own `memory`.
using Entry = void(const Arguments* arguments, std::byte* memory);

}  // namespace glyphd::cpu_layout
