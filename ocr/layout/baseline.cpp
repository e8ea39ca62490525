#include "ocr/layout/baseline.h"

#include <cmath>
#include <functional>
#include <numeric>

#include "ocr/layout/text_size.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr std::ptrdiff_t kFeetInWindow = 15;
constexpr std::size_t kFewestForSlope = 8;
constexpr double kShortLetterWeight = 3;  // It always stands on the baseline, while a tall one may hang below
constexpr double kSlack = 0.15;           // In text sizes,
constexpr double kLeastSlack = 1.5;       // and in pixels
constexpr double kGainOfOwnSlope = 1.25;  // In support, for a stretch to leave the column's slope

}  // namespace

Baseline::Baseline(std::span<const Box> line, double slope, double text_size) {
  for (const Box& box : line) {
    const auto is_dot_below = [&](const Box& dot) {  // Of ! or ?
      return dot.top > box.bottom && dot.top < box.bottom + text_size / 2 && dot.OverlapX(box) > dot.Width() / 2 &&
             dot.Width() > text_size / 8;
    };
    if (box.Height() < kLeastBodyHeight * text_size ||
        (line.size() < kFeetInWindow && std::ranges::any_of(line, is_dot_below)))
      continue;
    const bool is_short = std::abs(box.Height() - text_size) < kSlack * text_size;
    feet_.push_back({box.CentreX(), static_cast<double>(box.bottom), is_short ? kShortLetterWeight : 1});
  }
  std::ranges::stable_sort(feet_, {}, &Foot::x);
  const std::size_t count = std::min<std::size_t>(kFeetInWindow, feet_.size());
  for (std::size_t first = 0; first + count <= feet_.size(); ++first) {
    const auto feet = std::span(feet_).subspan(first, count);
    const double tolerance = std::max(kLeastSlack, kSlack * text_size);
    Stretch& stretch = stretches_.emplace_back(Agreed(feet, slope, tolerance));
    const double most = std::transform_reduce(feet.begin(), feet.end(), 0.0, std::plus(), std::mem_fn(&Foot::weight));
    if (count < kFewestForSlope || kGainOfOwnSlope * stretch.support >= most) continue;
    std::vector<double> slopes;
    for (std::size_t one = 0; one < count; ++one) {
      for (std::size_t other = one + count / 3; other < count; ++other)
        slopes.push_back((feet[other].y - feet[one].y) / std::max(feet[other].x - feet[one].x, 1.0));
    }
    const Stretch own = Agreed(feet, Quantile(slopes, 0.5), tolerance);
    if (own.support > kGainOfOwnSlope * stretch.support) stretch = own;
  }
}

std::optional<double> Baseline::At(double x) const {
  if (feet_.empty()) return std::nullopt;
  const std::ptrdiff_t nearest = std::ranges::lower_bound(feet_, x, {}, &Foot::x) - feet_.begin();
  const Stretch& stretch =
      stretches_[std::clamp<std::ptrdiff_t>(nearest - kFeetInWindow / 2, 0, std::ssize(stretches_) - 1)];
  return stretch.level + stretch.slope * x;
}

Baseline::Stretch Baseline::Agreed(std::span<const Foot> feet, double slope, double tolerance) {
  Stretch best{slope};
  for (const Foot& foot : feet) {
    double support = 0;
    double sum = 0;
    for (const Foot& other : feet) {
      const double level = other.y - slope * other.x;
      const double weight = other.weight * static_cast<double>(std::abs(level - foot.y + slope * foot.x) <= tolerance);
      support += weight;
      sum += weight * level;
    }
    if (support > best.support || (support == best.support && sum / support < best.level))
      best = {slope, sum / support, support};
  }
  return best;
}

}  // namespace glyphd::reader
