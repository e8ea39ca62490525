#include "engine/sieve/tree.h"

#include <algorithm>
#include <numeric>

#include "engine/sieve/splitter.h"

namespace glyphd {
namespace {

std::uint32_t CutStep(std::uint32_t count) {
  return count > Tree::kBranchEntries ? Tree::kBranchEntries : Tree::kLeafEntries;
}

}  // namespace

Box Box::Of(const Record& record, std::uint32_t index) {
  Box box;
  for (std::size_t pair = 0; pair < kCells / 2; ++pair) {
    box.low_levels[2 * pair] = record.cells[pair] >> 4U;
    box.low_levels[2 * pair + 1] = record.cells[pair] & 15U;
  }
  box.high_levels = box.low_levels;
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    box.low_metrics[metric] = record.Knows(metric) ? record.metrics[metric] : 0;
    box.high_metrics[metric] = record.Knows(metric) ? record.metrics[metric] : 255;
  }
  box.classes = record.classes;
  box.first_index = index;
  return box;
}

void Box::Include(const Box& other) {
  const Box copy = other;  // Known not to overlap this one, so the loops vectorise
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    low_levels[cell] = std::min(low_levels[cell], copy.low_levels[cell]);
    high_levels[cell] = std::max(high_levels[cell], copy.high_levels[cell]);
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    low_metrics[metric] = std::min(low_metrics[metric], copy.low_metrics[metric]);
    high_metrics[metric] = std::max(high_metrics[metric], copy.high_metrics[metric]);
  }
  classes |= copy.classes;
  first_index = std::min(first_index, copy.first_index);
}

Tree BuildTree(std::span<const Record> records, const Tables& tables) {
  const auto size = static_cast<std::uint32_t>(records.size());
  Tree tree;
  tree.order.resize(size);
  std::iota(tree.order.begin(), tree.order.end(), 0);
  tree.nodes.reserve(2 * (size / Tree::kLeafEntries + 1));
  tree.nodes.push_back({.first = 0, .count = size});

  Splitter splitter(records, tables);
  // Depth first, so that a group's records are still in the cache when its halves are split.
  for (std::vector<std::uint32_t> waiting = {0}; !waiting.empty();) {
    Tree::Node& node = tree.nodes[waiting.back()];
    waiting.pop_back();
    const auto indexes = std::span(tree.order).subspan(node.first, node.count);
    if (node.IsLeaf()) {
      std::ranges::sort(indexes);
      node.box = Box::Of(records[indexes[0]], indexes[0]);
      for (const std::uint32_t index : indexes) node.box.Include(Box::Of(records[index], index));
      continue;
    }
    const std::uint32_t cut = splitter.Split(indexes, CutStep(node.count));
    node.left = static_cast<std::uint32_t>(tree.nodes.size());
    waiting.insert(waiting.end(), {node.left + 1, node.left});
    const std::array<Tree::Node, 2> halves = {{{node.first, cut}, {node.first + cut, node.count - cut}}};
    tree.nodes.insert(tree.nodes.end(), halves.begin(), halves.end());
  }
  for (auto node = tree.nodes.rbegin(); node != tree.nodes.rend(); ++node) {
    if (node->IsLeaf()) continue;
    node->box = tree.nodes[node->left].box;
    node->box.Include(tree.nodes[node->left + 1].box);
  }
  return tree;
}

}  // namespace glyphd
