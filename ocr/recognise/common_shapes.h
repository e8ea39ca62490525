// How common a shape is on its page.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "glyphd/record.h"

namespace glyphd::reader {

class ShapeCensus {
 public:
  // `sample` is glyphs of one page: at least one.
  explicit ShapeCensus(std::span<const Record> sample);

  // How many of the sample could be impressions of the same piece of type. The rougher the print, the more is allowed.
  [[nodiscard]] int CountAlike(const Record& record, int enough = 1 << 30) const;

 private:
  struct Shape {
    explicit Shape(const Record& record);
    [[nodiscard]] int Distance(const Shape& other) const;

    std::array<std::int16_t, kCells> levels;
    std::array<std::uint8_t, kMetrics> metrics;
  };

  // Those within kHeightSlack of its height.
  [[nodiscard]] std::span<const Shape> AboutAsHigh(const Shape& shape) const;

  std::vector<Shape> shapes_;  // By height
  int reach_ = 0;
};

}  // namespace glyphd::reader
