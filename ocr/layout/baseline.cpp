#include "ocr/layout/baseline.h"

#include <cmath>

#include "ocr/layout/sorting.h"

namespace glyphd::reader {
namespace {

constexpr std::ptrdiff_t kFeetInWindow = 15;

}  // namespace

Baseline::Baseline(std::span<const Box> line, double slope, double text_size) : slope_(slope) {
  for (const Box& box : line) {
    if (box.Height() < kLeastBodyHeight * text_size) continue;
    // A short letter always stands on the baseline; a tall one may hang below it.
    const bool is_short = std::abs(box.Height() - text_size) < 0.15 * text_size;
    feet_.push_back({box.CentreX(), box.bottom - slope * box.CentreX(), is_short ? 3.0 : 1.0});
  }
  std::ranges::stable_sort(feet_, {}, &Foot::x);
  const std::size_t count = std::min<std::size_t>(kFeetInWindow, feet_.size());
  for (std::size_t first = 0; first + count <= feet_.size(); ++first) {
    levels_.push_back(AgreedLevel(std::span(feet_).subspan(first, count), std::max(1.5, 0.15 * text_size)));
  }
}

std::optional<double> Baseline::At(double x) const {
  if (feet_.empty()) return std::nullopt;
  const std::ptrdiff_t nearest = std::ranges::lower_bound(feet_, x, {}, &Foot::x) - feet_.begin();
  return levels_[std::clamp<std::ptrdiff_t>(nearest - kFeetInWindow / 2, 0, std::ssize(levels_) - 1)] + slope_ * x;
}

double Baseline::AgreedLevel(std::span<const Foot> feet, double tolerance) {
  double best_support = 0;
  double best_level = 0;
  for (const Foot& foot : feet) {
    double support = 0;
    double sum = 0;
    for (const Foot& other : feet) {
      const double weight = other.weight * static_cast<double>(std::abs(other.level - foot.level) <= tolerance);
      support += weight;
      sum += weight * other.level;
    }
    if (support > best_support || (support == best_support && sum / support < best_level)) {
      best_support = support;
      best_level = sum / support;
    }
  }
  return best_level;
}

}  // namespace glyphd::reader
