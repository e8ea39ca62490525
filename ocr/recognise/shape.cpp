#include "ocr/recognise/shape.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace glyphd::reader {
namespace {

class RecordSum {
 public:
  void Add(const Record& record) {
    for (std::size_t cell = 0; cell < kCells; ++cell) sums_[cell] += static_cast<int>(record.Level(cell));
    for (std::size_t metric = 0; metric < kMetrics; ++metric) sums_[kCells + metric] += record.metrics[metric];
    known_ &= record.known;
    ++count_;
  }

  [[nodiscard]] Centre Mean() const {
    Record mean{.known = known_};
    const auto rounded = [&](std::size_t at) { return (2 * sums_[at] + count_) / (2 * count_); };
    for (std::size_t cell = 0; cell < kCells; ++cell) mean.SetLevel(cell, rounded(cell));
    for (std::size_t metric = 0; metric < kMetrics; ++metric)
      mean.metrics[metric] = mean.Knows(metric) ? rounded(kCells + metric) : 0;
    return {mean, Shape(mean), count_};
  }

 private:
  std::array<int, kCells + kMetrics> sums_{};
  std::uint8_t known_ = 0x7F;
  int count_ = 0;
};

}  // namespace

Shape::Shape(const Record& record) {
  for (std::size_t cell = 0; cell < kCells; ++cell) levels_[cell] = static_cast<std::int16_t>(record.Level(cell));
  for (std::size_t metric = 0; metric < kBearing; ++metric) {
    metrics_[metric] = record.metrics[metric];
    caps_[metric] = record.Knows(metric) ? 16 : 0;
  }
}

int Shape::Score(const Shape& other) const {
  int score = 0;
#pragma GCC unroll 1  // Left whole, the loop becomes one vector
  for (std::size_t metric = 0; metric < metrics_.size(); ++metric) {
    const auto difference = static_cast<std::int16_t>(metrics_[metric] - other.metrics_[metric]);
    const auto opposite = static_cast<std::int16_t>(-difference);
    const std::int16_t capped = std::min(std::max(difference, opposite), std::min(caps_[metric], other.caps_[metric]));
    score += capped * capped;
  }
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    const auto difference = static_cast<std::int16_t>(levels_[cell] - other.levels_[cell]);
    score += difference * difference;
  }
  return score;
}

std::vector<Centre> Cluster(std::span<const Record> records, int reach) {
  std::vector<Centre> centres;
  std::vector<RecordSum> sums;
  for (const Record& record : records) {
    const Shape shape(record);
    std::size_t nearest = centres.size();
    int least = reach + 1;
    for (std::size_t at = 0; at < centres.size(); ++at) {
      if (const int score = shape.Score(centres[at].shape); score < least)
        std::tie(least, nearest) = std::pair(score, at);
    }
    if (nearest == centres.size()) {
      centres.push_back({record, shape});
      sums.emplace_back();
    }
    sums[nearest].Add(record);
    centres[nearest] = sums[nearest].Mean();
  }
  std::ranges::stable_sort(centres, std::greater(), &Centre::count);
  return centres;
}

std::vector<Record> Thinned(std::span<const Record> records, std::size_t most) {
  std::vector<Record> some(std::min(records.size(), most));
  for (std::size_t at = 0; at < some.size(); ++at) some[at] = records[at * records.size() / some.size()];
  return some;
}

}  // namespace glyphd::reader
