// Records compared and averaged on the reader's side.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "glyphd/record.h"

namespace glyphd::reader {

// A record, spread out for arithmetic.
class Shape {
 public:
  explicit Shape(const Record& record);

  // As the default model gives it.
  [[nodiscard]] int Score(const Shape& other) const;

 private:
  std::array<std::int16_t, kCells> levels_;
  std::array<std::int16_t, 8> metrics_{};
  std::array<std::int16_t, 8> caps_{};  // 0 for a metric that is unknown
};

// The mean of some records that are alike.
struct Centre {
  Record record;
  Shape shape;
  int count = 1;
};

// Each record joins the nearest centre that is within `reach`, or else begins one. The largest come first.
std::vector<Centre> Cluster(std::span<const Record> records, int reach);

// Some of `records`, evenly spread.
std::vector<Record> Thinned(std::span<const Record> records, std::size_t most);

}  // namespace glyphd::reader
