#include "ocr/recognise/variation.h"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

namespace glyphd::reader {
namespace {

constexpr float kLeastVariance = 0.75F;
constexpr float kSpreadPower = 0.9F;
constexpr int kLargestMark = 11;  // In the units of the area
constexpr int kLargestLowMark = 15;
constexpr int kLowMarkHeight = 20;
constexpr float kMarkCells = 0.75F;
constexpr float kMarkMetrics = 1.6F;

template <std::size_t First = 0>
void AddMultiple(Features& __restrict sum, const Features& __restrict features, float times) {
#pragma GCC unroll 18
  for (std::size_t at = First; at < kFeatures; ++at) sum[at] += times * features[at];
}

}  // namespace

bool IsSmallMark(const Record& record) {
  const bool low = record.metrics[kHeight] <= kLowMarkHeight;
  return record.Knows(kArea) && record.metrics[kArea] <= (low ? kLargestLowMark : kLargestMark);
}

Features Difference(const Record& record, const Record& from) {
  constexpr int kCap = 16;
  Features difference{};
  for (std::size_t at = 0; at < kCells / 2; ++at) {
    difference[at] = static_cast<float>((record.cells[at] >> 4) - (from.cells[at] >> 4));
    difference[kCells / 2 + at] = static_cast<float>((record.cells[at] & 15) - (from.cells[at] & 15));
  }
  for (std::size_t metric = 0; metric < kBearing; ++metric) {
    if (!record.Knows(metric) || !from.Knows(metric)) continue;
    difference[kCells + metric] =
        static_cast<float>(std::clamp(record.metrics[metric] - from.metrics[metric], -kCap, kCap));
  }
  if (IsSmallMark(from)) {
    for (std::size_t at = 0; at < kFeatures; ++at)
      difference[at] *= at < kCells || at == kCells + kAspect ? kMarkCells : kMarkMetrics;
  }
  return difference;
}

void Scatter::Add(const Features& difference) {
  for (std::size_t row = 0; row < kFeatures; ++row) {
    if (difference[row] != 0) AddMultiple(sums[row], difference, difference[row]);
  }
  ++count;
}

void Scatter::Add(const Scatter& other, float weight) {
  for (std::size_t row = 0; row < kFeatures; ++row) AddMultiple(sums[row], other.sums[row], weight);
  count += weight * other.count;
}

Variation::Variation(const Scatter& scatter) {
  using Matrix = Eigen::Matrix<float, kFeatures, kFeatures>;
  Matrix covariance = Matrix::Identity();
  for (Eigen::Index row = 0; row < covariance.rows(); ++row) {
    covariance.col(row) += Eigen::Vector<float, kFeatures>::Map(scatter.sums[row].data()) /
                           (kLeastVariance * std::max(scatter.count, 1.0F));
  }
  const Eigen::LLT<Matrix> factor(covariance);
  const Matrix inverse = factor.matrixL().solve(Matrix::Identity());
  // A letter that varies much would otherwise be near to everything.
  const float spread = std::exp(kSpreadPower * factor.matrixLLT().diagonal().array().log().mean());
  for (Eigen::Index column = 0; column < inverse.cols(); ++column)
    Eigen::Vector<float, kFeatures>::Map(columns_[column].data()) = spread * inverse.col(column);
}

float Variation::Distance(const Features& difference) const {
  Features whitened{};
  // A column is zero above the diagonal.
  constexpr std::size_t kThird = kFeatures / 3;
  for (std::size_t at = 0; at < kThird; ++at) AddMultiple(whitened, columns_[at], difference[at]);
  for (std::size_t at = kThird; at < 2 * kThird; ++at) AddMultiple<kThird>(whitened, columns_[at], difference[at]);
  for (std::size_t at = 2 * kThird; at < kFeatures; ++at)
    AddMultiple<2 * kThird>(whitened, columns_[at], difference[at]);
  float sum = 0;
  for (const float value : whitened) sum += value * value;
  return std::sqrt(sum);
}

}  // namespace glyphd::reader
