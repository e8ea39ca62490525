#include "engine/sieve/tree.h"

#include <algorithm>
#include <numeric>

#include "engine/sieve/splitter.h"

namespace glyphd {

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

std::vector<std::uint32_t> TreeOrder(std::span<const Record> records, const Tables& tables,
                                     std::span<const std::uint32_t> earlier) {
  std::vector<std::uint32_t> order(records.size());
  std::iota(order.begin(), order.end(), 0);
  if (records.size() / kLeafEntries == earlier.size() / kLeafEntries) {
    std::ranges::copy(earlier, order.begin());
    return order;
  }
  Splitter splitter(records, tables);
  // Depth first, so that a group's records are still in the cache when its halves are split.
  for (std::vector<std::span<std::uint32_t>> waiting = {order}; !waiting.empty();) {
    const std::span<std::uint32_t> group = waiting.back();
    waiting.pop_back();
    if (group.size() <= kLeafEntries) {
      std::ranges::sort(group);
      continue;
    }
    const std::uint32_t cut = splitter.Split(group, group.size() > kBranchEntries ? kBranchEntries : kLeafEntries);
    waiting.insert(waiting.end(), {group.subspan(cut), group.first(cut)});
  }
  return order;
}

}  // namespace glyphd
