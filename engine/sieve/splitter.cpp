#include "engine/sieve/splitter.h"

#include <algorithm>
#include <cmath>

namespace glyphd {
namespace {

constexpr std::size_t kPairs = kCells / 2;
constexpr std::size_t kSmallSegment = 4096;

template <std::size_t kSize>
float Dot(const std::array<float, kSize>& left, const std::array<float, kSize>& right) {
  std::array<float, 8> sums{};  // Separate sums let the compiler use vectors without reordering additions
  for (std::size_t axis = 0; axis < kSize; axis += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += left[axis + lane] * right[axis + lane];
  }
  return ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
}

template <std::size_t kSize>
void AddScaled(std::array<float, kSize>& __restrict sum, const std::array<float, kSize>& __restrict point,
               float scale) {
  for (std::size_t axis = 0; axis < kSize; ++axis) sum[axis] += point[axis] * scale;
}

template <std::size_t kSize>
void ScaleToUnit(std::array<float, kSize>& axis) {
  float largest = 1e-20F;
  for (const float value : axis) largest = std::max(largest, std::abs(value));
  for (float& value : axis) value /= largest;
}

}  // namespace

Splitter::Splitter(std::span<const Record> records, const Tables& tables) : records_(records) {
  constexpr int kStep = 4;
  float cell_cost = 1;
  for (std::size_t level = 0; level + kStep < kLevels; ++level) {
    cell_cost += static_cast<float>(tables.cell[level][level + kStep] + tables.cell[level + kStep][level]);
  }
  cell_cost /= kLevels - kStep;
  // A box is tight only along an axis that cuts follow, and a deep tree has cuts to spare for the few metrics.
  const float emphasis = records.size() > kSmallSegment ? 1.5F : 1;
  std::fill_n(weights_.begin(), kCells, 1.0F);
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    const auto& costs = tables.metrics[metric];
    weights_[kCells + metric] =
        emphasis *
        std::sqrt(static_cast<float>(costs[kMaxDifference + kStep] + costs[kMaxDifference - kStep]) / cell_cost);
  }
}

void Splitter::TakeSample(std::span<const std::uint32_t> indexes) {
  // A small segment can afford to look at all its entries.
  const std::size_t size = std::min(
      indexes.size(), std::clamp<std::size_t>(indexes.size() / 8, records_.size() <= kSmallSegment ? 1024 : 64, 1024));
  sample_.resize(size);
  Point mean{};
  for (std::size_t taken = 0; taken < size; ++taken) {
    const Record record = records_[indexes[taken * indexes.size() / size]];
    Point& point = sample_[taken];
    for (std::size_t pair = 0; pair < kPairs; ++pair) {
      point[pair] = static_cast<float>(record.cells[pair] >> 4U);
      point[kPairs + pair] = static_cast<float>(record.cells[pair] & 15U);
    }
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      point[kCells + metric] = record.Knows(metric) ? weights_[kCells + metric] * record.metrics[metric] : 0;
    }
    point.back() = 0;
    AddScaled(mean, point, 1.0F / static_cast<float>(size));
  }
  for (Point& point : sample_) AddScaled(point, mean, -1);
}

// By power iteration, from the point farthest out.
Splitter::Point Splitter::PrincipalAxis() const {
  Point axis = *std::ranges::max_element(sample_, {}, [](const Point& point) { return Dot(point, point); });
  for (int round = 0; round < 3; ++round) {
    ScaleToUnit(axis);
    Point next{};
    for (const Point& point : sample_) AddScaled(next, point, Dot(point, axis));
    axis = next;
  }
  ScaleToUnit(axis);
  return axis;
}

std::uint32_t Splitter::RefineAxis(Point& axis, std::uint32_t count, std::uint32_t step) {
  const std::size_t size = sample_.size();
  ranked_.resize(size);
  for (std::uint32_t taken = 0; taken < size; ++taken) ranked_[taken] = {Dot(sample_[taken], axis), taken};
  std::ranges::sort(ranked_, {}, [](const auto& entry) { return entry.first; });

  // The points sum to zero, so the variance between the halves is (sum of the first)^2 / (first x second).
  const std::uint32_t margin = std::max(1U, count / 16 / step) * step;
  std::uint32_t best_cut = margin;
  float best_gain = -1;
  float sum = 0;
  std::size_t summed = 0;
  for (std::uint32_t cut = margin; cut < count && count - cut >= count / 16; cut += step) {
    for (; summed < std::max<std::size_t>(1, cut * size / count); ++summed) sum += ranked_[summed].first;
    const auto product = static_cast<float>(summed * (size - summed));
    const float gain = sum * sum / product + 1e-9F * product;  // The second term cuts identical glyphs in the middle
    if (gain > best_gain) {
      best_gain = gain;
      best_cut = cut;
    }
  }
  axis = {};
  for (std::size_t rank = 0; rank < std::max<std::size_t>(1, best_cut * size / count); ++rank) {
    AddScaled(axis, sample_[ranked_[rank].second], -1);
  }
  ScaleToUnit(axis);
  return best_cut;
}

std::uint32_t Splitter::Split(std::span<std::uint32_t> indexes, std::uint32_t step) {
  const auto count = static_cast<std::uint32_t>(indexes.size());
  TakeSample(indexes);
  Point axis = PrincipalAxis();
  RefineAxis(axis, count, step);
  const std::uint32_t cut = RefineAxis(axis, count, step);

  // Every entry is projected in 16-bit integers, straight from its record.
  for (std::size_t position = kCells; position < kAxes; ++position) axis[position] *= weights_[position];
  ScaleToUnit(axis);
  std::array<std::int16_t, kAxes> factors{};
  for (std::size_t position = 0; position < kAxes; ++position) {
    factors[position] = static_cast<std::int16_t>(axis[position] * 1000);
  }
  keys_.resize(count);
  for (std::uint32_t position = 0; position < count; ++position) {
    if (position + 8 < count) __builtin_prefetch(&records_[indexes[position + 8]].cells[16]);
    const Record& record = records_[indexes[position]];
    std::int32_t projection = 0;
    for (std::size_t pair = 0; pair < kPairs; ++pair) {
      projection += factors[pair] * static_cast<std::int16_t>(record.cells[pair] >> 4U);
      projection += factors[kPairs + pair] * static_cast<std::int16_t>(record.cells[pair] & 15U);
    }
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      projection += record.Knows(metric) ? factors[kCells + metric] * record.metrics[metric] : 0;
    }
    keys_[position] = std::int64_t{projection} * (std::int64_t{1} << 32U) + indexes[position];
  }
  std::nth_element(keys_.begin(), keys_.begin() + cut, keys_.end());
  std::ranges::transform(keys_, indexes.begin(), [](std::int64_t key) { return static_cast<std::uint32_t>(key); });
  return cut;
}

}  // namespace glyphd
