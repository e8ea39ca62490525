#include "client/read/page/baseline.h"

#include <cmath>

#include "client/read/page/sorting.h"

namespace glyphd {

Baseline::Baseline(std::span<const Rect> line, double slope, double text_size)
    : slope_(slope), tolerance_(std::max(1.5, 0.15 * text_size)) {
  for (const Rect& box : line) {
    if (box.Height() < kLeastBodyHeight * text_size) continue;
    // A short letter always stands on the baseline; a tall one may hang below it.
    const bool is_short = std::abs(box.Height() - text_size) < 0.15 * text_size;
    feet_.push_back({box.CentreX(), box.bottom - slope * box.CentreX(), is_short ? 3.0 : 1.0});
  }
  std::ranges::stable_sort(feet_, {}, &Foot::x);
}

std::optional<double> Baseline::At(double x) const {
  if (feet_.empty()) return std::nullopt;
  const std::ptrdiff_t count = std::min<std::ptrdiff_t>(15, std::ssize(feet_));
  const std::ptrdiff_t nearest = std::ranges::lower_bound(feet_, x, {}, &Foot::x) - feet_.begin();
  const auto near =
      std::span(feet_).subspan(std::clamp<std::ptrdiff_t>(nearest - count / 2, 0, std::ssize(feet_) - count), count);
  double best_support = 0;
  double best_level = 0;
  for (const Foot& foot : near) {
    double support = 0;
    double sum = 0;
    for (const Foot& other : near) {
      if (std::abs(other.level - foot.level) > tolerance_) continue;
      support += other.weight;
      sum += other.weight * other.level;
    }
    if (support > best_support || (support == best_support && sum / support < best_level)) {
      best_support = support;
      best_level = sum / support;
    }
  }
  return best_level + slope_ * x;
}

}  // namespace glyphd
