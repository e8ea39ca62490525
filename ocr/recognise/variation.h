// How the impressions of a letter differ from one another. A difference that ink and wear often make, such as a thicker
// stem, then counts for less than one that they do not, such as the bar that tells f from a long s.
#pragma once

#include <array>
#include <cstddef>

#include "glyphd/record.h"

namespace glyphd::reader {

// The cells and the metrics but the bearing, and two zeros that make whole vectors of them.
inline constexpr std::size_t kFeatures = 72;
using Features = std::array<float, kFeatures>;

// Such as a stop or a comma. Its few pixels say little of its shape, so its size and position count for more.
bool IsSmallMark(const Record& record);

// A metric counts only if both know it, and then up to the default model's cap.
Features Difference(const Record& record, const Record& from);

// A sum of the products of differences.
struct Scatter {
  void Add(const Features& difference);
  void Add(const Scatter& other, float weight);

  std::array<Features, kFeatures> sums{};
  float count = 0;
};

// A Mahalanobis distance. With no differences to go by, it is the square root of the default model's score.
class Variation {
 public:
  explicit Variation(const Scatter& scatter);

  [[nodiscard]] float Distance(const Features& difference) const;

 private:
  std::array<Features, kFeatures> columns_{};  // Of the inverse of the covariance's Cholesky factor
};

}  // namespace glyphd::reader
