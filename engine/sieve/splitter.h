// Cuts a group of glyphs in two where they differ most.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/model/model.h"

namespace glyphd {

class Splitter {
 public:
  // `records` must outlive it. `tables` say how much a step in each metric weighs against a step in a cell.
  Splitter(std::span<const Record> records, const Tables& tables);

  // Reorders `indexes`, of which there are more than `step`, and returns the size of the first half: a multiple of
  // `step`, and near enough to the middle to keep the tree shallow.
  std::uint32_t Split(std::span<std::uint32_t> indexes, std::uint32_t step);

 private:
  static constexpr std::size_t kAxes = kCells + 8;
  using Point = std::array<float, kAxes>;  // The high halves of the cell bytes, the low halves, then the metrics

  void TakeSample(std::span<const std::uint32_t> indexes);
  [[nodiscard]] Point PrincipalAxis() const;
  // The best cut of the sample along `axis`, which then becomes the line between the two halves' centres.
  std::uint32_t RefineAxis(Point& axis, std::uint32_t count, std::uint32_t step);

  std::span<const Record> records_;
  Point weights_{};
  std::vector<Point> sample_;  // Weighted, and centred on their mean
  std::vector<std::pair<float, std::uint32_t>> ranked_;
  std::vector<std::int64_t> keys_;
};

}  // namespace glyphd
