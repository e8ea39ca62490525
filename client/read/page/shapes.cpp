#include "client/read/page/shapes.h"

#include <algorithm>

namespace glyphd {
namespace {

constexpr int kWidestReach = 360;

}  // namespace

ShapeCensus::Shape::Shape(const Record& record) : levels(), metrics(record.metrics) {
  for (std::size_t cell = 0; cell < kCells; ++cell) levels[cell] = static_cast<std::int16_t>(record.Level(cell));
}

// Exact up to kWidestReach.
int ShapeCensus::Shape::Distance(const Shape& other) const {
  int distance = 0;
  for (const Metric metric : {kHeight, kWidth, kTop, kBottom}) {
    distance += 2 * (metrics[metric] - other.metrics[metric]) * (metrics[metric] - other.metrics[metric]);
  }
  if (distance > kWidestReach) return distance;
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    const auto difference = static_cast<std::int16_t>(levels[cell] - other.levels[cell]);
    distance += difference * difference;
  }
  return distance;
}

ShapeCensus::ShapeCensus(std::span<const Record> sample) : shapes_(sample.begin(), sample.end()) {
  constexpr std::size_t kProbes = 48;
  std::vector<int> nearest;
  for (std::size_t probe = 0; probe < shapes_.size(); probe += 1 + shapes_.size() / kProbes) {
    int least = kWidestReach;
    for (const Shape& other : shapes_) {
      if (&other != &shapes_[probe]) least = std::min(least, shapes_[probe].Distance(other));
    }
    nearest.push_back(least);
  }
  std::ranges::sort(nearest);
  reach_ = std::clamp(5 * nearest[nearest.size() / 2], kWidestReach / 4, kWidestReach);
}

int ShapeCensus::CountAlike(const Record& record) const {
  const Shape shape(record);
  return static_cast<int>(
      std::ranges::count_if(shapes_, [&](const Shape& other) { return shape.Distance(other) < reach_; }));
}

}  // namespace glyphd
