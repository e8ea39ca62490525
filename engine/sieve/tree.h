// The sieve's tree: a segment's entries sorted into ever smaller groups of similar glyphs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/model.h"

namespace glyphd {

// The range of every value over a group of entries.
struct Box {
  static Box Of(const Record& record, std::uint32_t index);
  void Include(const Box& other);

  std::array<std::uint8_t, kCells> low_levels;
  std::array<std::uint8_t, kCells> high_levels;
  // A metric that some entry does not know spans 0 to 255, since for that entry no request is any distance away.
  std::array<std::uint8_t, kMetrics> low_metrics;
  std::array<std::uint8_t, kMetrics> high_metrics;
  std::uint16_t classes;
  std::uint32_t first_index;
};

// Binary, with its cuts at multiples of a branch, and within one at multiples of a leaf. So each run of that many
// entries in `order`, and the shorter run at its end, is a node.
struct Tree {
  static constexpr std::uint32_t kLeafEntries = 32;
  static constexpr std::uint32_t kBranchEntries = 1024;

  struct Node {
    [[nodiscard]] bool IsLeaf() const { return count <= kLeafEntries; }

    std::uint32_t first;  // Its entries are order[first] to order[first + count - 1]
    std::uint32_t count;
    std::uint32_t left;  // Its children are nodes[left] and nodes[left + 1]
    Box box;
  };

  [[nodiscard]] std::span<const std::uint32_t> Indexes(const Node& node) const {
    return std::span(order).subspan(node.first, node.count);
  }

  std::vector<std::uint32_t> order;  // Indexes of entries, ascending within each leaf
  std::vector<Node> nodes;           // The root first
};

// `records` is not empty. The shape affects speed only, so floating point here cannot change a result.
Tree BuildTree(std::span<const Record> records, const Tables& tables);

}  // namespace glyphd
