#include "client/tables/word_picture.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace glyphd::ctl {
namespace {

constexpr std::size_t kMostNeighbours = 5;  // On each side
constexpr double kUsualGlyphHeight = 20;    // As shown
constexpr int kWordMargin = 3;
constexpr int kLongestWordSide = 240;
constexpr double kNeighbourInk = 0.45;

int MedianHeight(const Chunk& chunk) {
  constexpr std::size_t kEnough = 200;
  std::vector<int> heights;
  for (std::size_t glyph = 0; glyph < chunk.places.size(); glyph += chunk.places.size() / kEnough + 1) {
    const reader::Box box = chunk.places[glyph].upright;
    heights.push_back(box.bottom - box.top);
  }
  std::ranges::sort(heights);
  return std::max(1, heights[heights.size() / 2]);
}

struct ShownBox {
  double left;
  double top;
  double width;
  double height;
};

// Stretches `crop` over `box`, in rows of `width`. Every pixel that is shown takes the same number of samples.
void LayOver(const reader::Picture& crop, const ShownBox& box, double darkness, int width, std::vector<double>& ink) {
  constexpr int kSamples = 3;
  if (crop.pixels.empty()) return;
  const auto sample = [](double position) { return static_cast<int>(std::lround(position * kSamples)); };
  const int left = sample(box.left);
  const int top = sample(box.top);
  const int columns = sample(box.width);
  const int rows = sample(box.height);
  for (int row = 0; row < rows; ++row) {
    const int from = (2 * row + 1) * crop.height / (2 * rows) * crop.width;
    const int to = (top + row) / kSamples * width;
    for (int column = 0; column < columns; ++column) {
      const int grey = crop.pixels[from + (2 * column + 1) * crop.width / (2 * columns)];
      ink[to + (left + column) / kSamples] += darkness * (255 - grey) / (kSamples * kSamples);
    }
  }
}

}  // namespace

WordPicture PaintInWord(const Chunk& chunk, std::size_t glyph) {
  const auto joins_previous = [&](std::size_t at) {
    return at < chunk.places.size() && chunk.places[at].line == chunk.places[at - 1].line &&
           chunk.places[at].word == chunk.places[at - 1].word;
  };
  std::size_t first = glyph;
  std::size_t last = glyph;
  while (first > 0 && glyph - first < kMostNeighbours && joins_previous(first)) --first;
  while (last - glyph < kMostNeighbours && joins_previous(last + 1)) ++last;
  reader::Box whole = chunk.places[glyph].upright;
  for (std::size_t at = first; at <= last; ++at) whole = whole.Union(chunk.places[at].upright);

  const double scale = std::min(kUsualGlyphHeight / MedianHeight(chunk),
                                1.0 * kLongestWordSide / std::max({whole.Width(), whole.Height(), 1}));
  const auto across = [&](double x) { return kWordMargin + static_cast<int>((x - whole.left) * scale); };
  const auto down = [&](double y) { return kWordMargin + static_cast<int>((y - whole.top) * scale); };
  reader::Picture picture{across(whole.right) + kWordMargin, down(whole.bottom) + kWordMargin};
  std::vector<double> ink(static_cast<std::size_t>(picture.width) * picture.height);
  for (std::size_t at = first; at <= last; ++at) {
    const reader::Box box = chunk.places[at].upright;
    const auto shown = [&](int from_edge) { return kWordMargin + from_edge * scale; };
    LayOver(chunk.crops[at],
            {shown(box.left - whole.left), shown(box.top - whole.top), box.Width() * scale, box.Height() * scale},
            at == glyph ? 1 : kNeighbourInk, picture.width, ink);
  }
  for (const double each : ink) picture.pixels.push_back(255 - std::lround(std::min(each, 255.0)));
  const reader::Box own = chunk.places[glyph].upright;
  return {std::move(picture), across(own.left) - 1, across(own.right) + 2};
}

}  // namespace glyphd::ctl
