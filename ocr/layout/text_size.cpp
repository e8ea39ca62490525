#include "ocr/layout/text_size.h"

#include <cmath>
#include <functional>

#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// The median height by ink, so that specks count for little; and no few components may outweigh the rest.
int HeightOfMostInk(std::vector<Component> pieces) {
  const auto large = pieces.begin() + std::min<std::ptrdiff_t>(20, std::ssize(pieces) / 10);
  std::ranges::nth_element(pieces, large, std::greater(), &Component::ink);
  const std::int64_t most = large->ink;
  std::int64_t total = 0;
  for (Component& piece : pieces) total += piece.ink = std::min(piece.ink, most);
  std::ranges::sort(pieces, {}, [](const Component& piece) { return piece.box.Height(); });
  std::int64_t so_far = 0;
  return std::ranges::find_if(pieces, [&](const Component& piece) { return 2 * (so_far += piece.ink) >= total; })
      ->box.Height();
}

}  // namespace

bool LiesAlongEdge(const Box& box, const Box& page) {
  const int side = std::min(page.Width(), page.Height());
  const int near = side * 3 / 100 + 1;
  return page.Union(box.Grown(near, near)) != page && std::max(box.Width(), box.Height()) > std::max(200, side / 4);
}

double TextSize(const Components& components, const std::vector<bool>& chosen) {
  const Box& page = components.Page();
  const double least = std::max(5.0, std::min(page.Width(), page.Height()) / 400.0);
  const bool all = std::find(chosen.begin(), chosen.end(), true) == chosen.end();
  std::vector<Component> pieces;
  for (std::size_t at = 0; at < components.All().size(); ++at) {
    const Component& piece = components.All()[at];
    if ((all || chosen[at]) && piece.box.Height() >= 0.8 * least && !LiesAlongEdge(piece.box, page))
      pieces.push_back(piece);
  }
  if (pieces.empty()) return least;

  // Most ink is in short letters or in tall ones. Either way, the short ones fill the lower part of this range.
  const int rough = HeightOfMostInk(pieces);
  std::vector<int> heights;
  for (const Component& piece : pieces) {
    if (piece.box.Height() >= 0.55 * rough && piece.box.Height() <= 2 * rough) heights.push_back(piece.box.Height());
  }
  std::ranges::sort(heights);
  double size = heights[heights.size() / 4];
  for (int round = 0; round < 4; ++round) {
    const double reach = std::max(1.5, 0.15 * size);
    double sum = 0;
    double weights = 0;
    for (const int height : heights) {
      const double weight = std::max(0.0, reach - std::abs(height - size));
      sum += weight * height;
      weights += weight;
    }
    size = sum / weights;
  }
  return std::max(size, least);
}

}  // namespace glyphd::reader
