// The host's view of the structures in kernels/layout.cl, which describes them.
#pragma once

#include <array>
#include <cstdint>

#include "engine/model/model.h"

namespace glyphd::layout {

inline constexpr std::uint32_t kIsLeaf = 0x80000000;
inline constexpr std::uint32_t kMixed = 0xFFFFFFFF;
inline constexpr std::uint32_t kMaxOpenNodes = 48;

template <typename T, std::size_t kRows, std::size_t kColumns>
using Grid = std::array<std::array<T, kColumns>, kRows>;

template <std::size_t kLanes>
struct Traits {
  Grid<std::uint8_t, kMetrics, kLanes> low;
  Grid<std::uint8_t, kMetrics, kLanes> high;
  std::array<std::uint16_t, kLanes> classes;
  std::array<std::uint32_t, kLanes> first_index;
};

template <std::size_t kLanes>
struct Leaf {
  Grid<std::uint8_t, kCells / 2, kLanes> cells;
  Traits<kLanes> traits;
  std::array<std::uint16_t, kLanes> norms;
};

template <std::size_t kLanes>
struct Node {
  Grid<std::uint8_t, kCells, kLanes> cells;
  Traits<kLanes> traits;
  std::array<std::uint32_t, kLanes> children;
};

struct Costs {
  std::array<Grid<std::uint8_t, kLevels, kLevels>, 2> rows;
  Grid<std::uint8_t, kLevels, kLevels> from_low;
  Grid<std::uint8_t, kLevels, kLevels> to_high;
  std::array<Grid<std::uint8_t, 3, 16>, 8> gaps;
  Grid<std::uint32_t, kLevels, kLevels> cell;
  Grid<std::uint16_t, kMetrics, 512> metrics;
  std::array<Grid<std::uint16_t, kLevels, kLevels>, kLevels> cell_floors;
  Grid<std::uint16_t, kMetrics, 256> metric_floors;
  std::array<std::uint16_t, 2> cell_units;
  std::uint16_t square_weight;
  std::uint16_t has_metrics;
};

struct Launch {
  std::uint32_t requests;
  std::uint32_t requests_per_item;
  std::uint32_t k;
  std::uint32_t sieve;
  std::uint32_t entries;
  std::uint32_t leaves;
  std::uint32_t root;
  std::uint32_t best_first_nodes;
  std::uint32_t has_eligible;
  std::uint32_t has_groups;
  std::uint32_t node_groups_at;
  std::uint32_t entry_groups_at;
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
  std::uint64_t leaves;
};

}  // namespace glyphd::layout
