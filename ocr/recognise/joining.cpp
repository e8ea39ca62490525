#include "ocr/recognise/joining.h"

#include <cmath>

namespace glyphd::reader {
namespace {

class Joiner {
 public:
  Joiner(const Baseline& baseline, double text_size) : baseline_(baseline), size_(text_size) {}

  // Above 0 if `part` belongs with the larger `whole`; the higher, the surer.
  [[nodiscard]] double Affinity(const Box& part, const Box& whole) const {
    const double share = part.OverlapX(whole) / static_cast<double>(std::min(part.Width(), whole.Width()));
    if (part.OverlapY(whole) <= 0.1 * size_) {
      if (share > 0.25) return 1 + share;
      // The dots of a diaeresis stand to either side of a thin stem, and that of an italic i to its right.
      const double gap = -part.OverlapX(whole) / size_;
      const bool is_dot = part.Height() < 0.4 * size_ && part.Height() < 1.5 * part.Width();
      return gap < 0.15 && is_dot && Above(part) > 1.05 ? 0.2 - gap : 0;
    }
    // Side by side under an overhang, as in "To" or "P.", each stands on the baseline.
    if (Above(part) < 0.25)
      return part.Height() < kLeastBodyHeight * size_ && share == 1 && Centred(part, whole) ? 0.1 : 0;
    return share > 0.5 ? share : 0;
  }

  // The two strokes of a double quotation mark.
  [[nodiscard]] bool AreTwins(const Box& left, const Box& right) const {
    const auto is_stroke = [&](const Box& box) {
      return box.Height() > box.Width() && box.Height() < 1.1 * size_ && box.Height() > 0.3 * size_ &&
             (Above(box) > 0.4 || (Above(box) < -0.1 && box.Height() < 0.9 * size_));
    };
    return -left.OverlapX(right) < 0.45 * size_ &&
           left.OverlapY(right) > 0.6 * std::max(left.Height(), right.Height()) && is_stroke(left) && is_stroke(right);
  }

 private:
  // How far the box's bottom edge is above the baseline, in text sizes.
  [[nodiscard]] double Above(const Box& box) const {
    return (baseline_.At(box.CentreX()).value_or(box.bottom) - box.bottom) / size_;
  }

  static bool Centred(const Box& part, const Box& whole) {
    return std::abs(part.CentreX() - whole.CentreX()) < 0.2 * whole.Width();
  }

  const Baseline& baseline_;
  double size_;
};

}  // namespace

std::vector<PageGlyph> JoinPieces(std::span<const Piece> line, const Baseline& baseline, double text_size) {
  constexpr std::ptrdiff_t kNeighbours = 6;
  const Joiner joiner(baseline, text_size);
  const auto count = std::ssize(line);
  // Each piece may join one that ranks higher, so there are no cycles.
  const auto rank = [&](std::ptrdiff_t at) { return std::pair(line[at].box.Height() * line[at].box.Width(), at); };
  std::vector<std::ptrdiff_t> hosts(count);
  for (std::ptrdiff_t part = 0; part < count; ++part) {
    hosts[part] = part;
    double best = 0;
    for (auto whole = std::max<std::ptrdiff_t>(part - kNeighbours, 0); whole < std::min(part + kNeighbours, count);
         ++whole) {
      const double affinity = rank(whole) > rank(part) ? joiner.Affinity(line[part].box, line[whole].box) : 0;
      if (affinity > best) {
        best = affinity;
        hosts[part] = whole;
      }
    }
  }
  std::vector<PageGlyph> groups(count);
  for (std::ptrdiff_t part = 0; part < count; ++part) {
    std::ptrdiff_t host = part;
    while (hosts[host] != host) host = hosts[host];
    const PageGlyph own{line[part].box, {line[part].component}};
    groups[host] = groups[host].components.empty() ? own : groups[host].With(own);
  }
  std::erase_if(groups, [](const PageGlyph& group) { return group.components.empty(); });
  std::ranges::stable_sort(groups, {}, [](const PageGlyph& group) { return group.box.CentreX(); });

  std::vector<PageGlyph> glyphs;
  for (PageGlyph& group : groups) {
    if (!glyphs.empty() && glyphs.back().components.size() + group.components.size() == 2 &&
        joiner.AreTwins(glyphs.back().box, group.box)) {
      glyphs.back() = glyphs.back().With(group);
    } else {
      glyphs.push_back(std::move(group));
    }
  }
  return glyphs;
}

}  // namespace glyphd::reader
