#include "ocr/recognise/common_shapes.h"

#include <algorithm>

namespace glyphd::reader {
namespace {

constexpr int kWidestReach = 360;
constexpr int kHeightSlack = 6;  // A fifth of the text size

}  // namespace

ShapeCensus::Shape::Shape(const Record& record) : levels(), metrics(record.metrics) {
  for (std::size_t cell = 0; cell < kCells; ++cell) levels[cell] = static_cast<std::int16_t>(record.Level(cell));
}

// Exact up to kWidestReach.
inline int ShapeCensus::Shape::Distance(const Shape& other) const {
  const auto square = [&](Metric metric) {
    return (metrics[metric] - other.metrics[metric]) * (metrics[metric] - other.metrics[metric]);
  };
  int distance = 2 * (square(kHeight) + square(kWidth) + square(kTop) + square(kBottom));
  if (distance > kWidestReach) return distance;
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    const auto difference = static_cast<std::int16_t>(levels[cell] - other.levels[cell]);
    distance += difference * difference;
  }
  return distance;
}

ShapeCensus::ShapeCensus(std::span<const Record> sample) : shapes_(sample.begin(), sample.end()) {
  constexpr std::size_t kProbes = 48;
  std::ranges::stable_sort(shapes_, {}, [](const Shape& shape) { return shape.metrics[kHeight]; });
  std::vector<int> nearest;
  for (std::size_t probe = 0; probe < shapes_.size(); probe += 1 + shapes_.size() / kProbes) {
    int least = kWidestReach;
    for (const Shape& other : AboutAsHigh(shapes_[probe])) {
      if (&other != &shapes_[probe]) least = std::min(least, shapes_[probe].Distance(other));
    }
    nearest.push_back(least);
  }
  std::ranges::sort(nearest);
  reach_ = std::clamp(5 * nearest[nearest.size() / 2], kWidestReach / 4, kWidestReach);
}

std::span<const ShapeCensus::Shape> ShapeCensus::AboutAsHigh(const Shape& shape) const {
  const auto height = [](const Shape& other) { return static_cast<int>(other.metrics[kHeight]); };
  return {std::ranges::lower_bound(shapes_, height(shape) - kHeightSlack, {}, height),
          std::ranges::upper_bound(shapes_, height(shape) + kHeightSlack, {}, height)};
}

int ShapeCensus::CountAlike(const Record& record, int enough) const {
  const Shape shape(record);
  int count = 0;
  const auto is_enough = [&](const Shape& other) { return shape.Distance(other) < reach_ && ++count >= enough; };
  // Those of the same height are the likeliest, so they come first.
  const std::span<const Shape> near = AboutAsHigh(shape);
  const auto same = std::ranges::partition_point(
      near, [&](const Shape& other) { return other.metrics[kHeight] < shape.metrics[kHeight]; });
  return std::any_of(same, near.end(), is_enough) || std::any_of(std::reverse_iterator(same), near.rend(), is_enough)
             ? enough
             : count;
}

}  // namespace glyphd::reader
