#include "ocr/layout/text_size.h"

#include <cmath>

#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr double kSmallestSize = 5;           // In pixels,
constexpr double kSmallestShare = 1 / 400.0;  // and beside the page's shorter side
constexpr double kLowestShort = 0.55;  // Beside the height of most ink, which is that of short letters or of tall
constexpr double kHighestShort = 2;
constexpr std::size_t kFewLetters = 300;
constexpr double kOverLowLetters = 1.2;
constexpr double kSizeSpread = 0.15;  // Of the short letters' heights
constexpr double kLeastSpread = 1.5;  // In pixels

// The median height by ink, so that specks count for little; and no few components may outweigh the rest.
int HeightOfMostInk(std::vector<Component> pieces) {
  constexpr std::ptrdiff_t kMostOutliers = 20;
  const auto large = pieces.begin() + std::min(kMostOutliers, std::ssize(pieces) / 10);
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

bool IsBlackMargin(const Box& box, const Box& page, double text_size) {
  constexpr double kNear = 0.03;   // Of the page's shorter side
  constexpr int kShortest = 200;   // In pixels,
  constexpr int kLeastSizes = 20;  // and in text sizes
  const int side = std::min(page.Width(), page.Height());
  const int near = static_cast<int>(kNear * side) + 1;
  return !page.Holds(box.Grown(near, near)) && std::max(box.Width(), box.Height()) > std::max(kShortest, side / 4) &&
         box.Height() + box.Width() >= kLeastSizes * text_size;
}

double TextSize(const Components& components, std::span<const int> chosen) {
  const Box& page = components.Page();
  const double least = std::max(kSmallestSize, kSmallestShare * std::min(page.Width(), page.Height()));
  std::vector<Component> pieces = chosen.empty() ? components.All() : std::vector<Component>();
  for (const int at : chosen) pieces.push_back(components.All()[at]);
  std::erase_if(
      pieces, [&](const Component& each) { return each.box.Height() < least - 1 || IsBlackMargin(each.box, page, 0); });
  if (pieces.empty()) return least;

  std::vector<int> heights;
  heights.reserve(pieces.size());
  for (const Component& piece : pieces) heights.push_back(piece.box.Height());
  // Among few letters, those of a title may have most of the ink.
  double rough = HeightOfMostInk(pieces);
  if (!chosen.empty() && chosen.size() < kFewLetters)
    rough = std::min(rough, kOverLowLetters * Quantile(heights, 0.25));
  std::erase_if(heights, [&](int height) { return height < kLowestShort * rough || height > kHighestShort * rough; });
  double size = Quantile(heights, 0.25);
  for (int round = 0; round < 4; ++round) {  // It climbs to the nearest peak
    double sum = 0;
    double weights = 0;
    for (const int height : heights) {
      const double weight = std::max(0.0, std::max(kLeastSpread, kSizeSpread * size) - std::abs(height - size));
      sum += weight * height;
      weights += weight;
    }
    size = sum / weights;
  }
  return std::max(size, least);
}

}  // namespace glyphd::reader
