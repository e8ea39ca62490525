#include <leptonica/allheaders.h>

#include <cmath>
#include <numeric>

#include "ocr/layout/binarise.h"
#include "ocr/layout/components.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr double kGroundSide = 0.25;  // In text sizes. Paper and ink are measured in blocks
constexpr int kPaperWindow = 11;      // In blocks: wider than any stroke
constexpr double kLeastDepth = 0.1;   // The share of the paper's light that the usual ink takes
constexpr float kCutAt = 0.45F;       // Of the way from paper to the ink nearby,
// which is taken to be at least this dark, beside the usual ink. A mark must reach the second somewhere, or it is a
// stain or shows through from the other side.
constexpr float kPalestInk = 0.63F;
constexpr float kPalestPrint = 0.42F;
constexpr double kBlurReach = 0.14;  // In text sizes. A pixel is sharpened by its difference from the mean within that

// For each block, the shade under which a pixel is ink, and the one that a mark must reach somewhere to be print.
std::pair<Picture, Picture> CutsOfBlocks(const Picture& grey, int side, std::span<const Box> letters) {
  Picture means{(grey.width + side - 1) / side, (grey.height + side - 1) / side};
  Picture darkest = means;
  for (int top = 0; top < grey.height; top += side) {
    const int rows = std::min(side, grey.height - top);
    std::vector<std::uint16_t> sums(grey.width);
    std::vector<std::uint8_t> least(grey.width, 255);
    for (std::ptrdiff_t y = top; y < top + rows; ++y) {
      const std::uint8_t* __restrict row = &grey.pixels[y * grey.width];
      std::transform(sums.begin(), sums.end(), row, sums.begin(), std::plus());
      std::transform(least.begin(), least.end(), row, least.begin(), [](auto a, auto b) { return std::min(a, b); });
    }
    for (int left = 0; left < grey.width; left += side) {
      const int end = std::min(left + side, grey.width);
      means.pixels.push_back(std::accumulate(&sums[left], sums.data() + end, 0) / (rows * (end - left)));
      darkest.pixels.push_back(*std::min_element(&least[left], least.data() + end));
    }
  }
  // A closing takes the strokes away, and leaves the edge of a shadow where it is.
  Picture cuts = ToPicture(*OwnImage(pixCloseGray(ToImage(means).get(), kPaperWindow, kPaperWindow)));
  const int usual_paper = Quantile(cuts.pixels, 0.9);
  for (std::size_t at = 0; at < cuts.pixels.size(); ++at) {
    if (3 * cuts.pixels[at] < usual_paper) cuts.pixels[at] = usual_paper;  // A black margin or band is ink
    darkest.pixels[at] = std::min(255, 255 * darkest.pixels[at] / std::max<int>(cuts.pixels[at], 1));
  }
  const Picture ink = ToPicture(*OwnImage(pixErodeGray3(ToImage(darkest).get(), 3, 3)));
  std::vector<int> shades;
  for (const Box& letter : letters)
    shades.push_back(
        ink.pixels[(letter.top + letter.bottom) / 2 / side * ink.width + (letter.left + letter.right) / 2 / side]);
  const auto usual = static_cast<float>(std::max(1 - Quantile(shades, 0.5) / 255.0, kLeastDepth));
  Picture print = cuts;
  std::ranges::transform(cuts.pixels, ink.pixels, cuts.pixels.begin(), [usual](float paper, float shade) {
    return paper * (1 - kCutAt * std::min(std::max(1 - shade / 255, kPalestInk * usual), usual)) + 0.5F;
  });
  std::ranges::transform(print.pixels, print.pixels.begin(),
                         [usual](float paper) { return paper * (1 - kPalestPrint * usual) + 0.5F; });
  return {std::move(cuts), std::move(print)};
}

// Makes ink of `times` rows from `top`, where the lightness is negative between two rows of the original.
void SetInk(std::span<const float> above, std::span<const float> below, int times, Pix& ink, int top) {
  const std::ptrdiff_t words = pixGetWpl(&ink);
  l_uint32* const bits = pixGetData(&ink) + top * words;
  const float step = 1.0F / static_cast<float>(times);
  std::string is_near(above.size() - 1, 0);  // A string's find() is the quickest way over blank paper
  char* __restrict near = is_near.data();
  for (std::size_t x = 0, width = is_near.size(); x < width; ++x)
    near[x] = static_cast<char>(std::min(std::min(above[x], above[x + 1]), std::min(below[x], below[x + 1])) < 0);
  for (std::size_t x = 0; (near[x] != 0 || (x = is_near.find(1, x)) != std::string::npos); ++x) {
    for (int down = 0; down < times; ++down) {
      const float left = above[x] + (below[x] - above[x]) * step * down;
      const float right = above[x + 1] + (below[x + 1] - above[x + 1]) * step * down;
      for (int across = 0, to = static_cast<int>(x) * times; across < times; ++across, ++to)
        bits[down * words + to / 32] |= static_cast<l_uint32>(left + (right - left) * step * across < 0)
                                        << (31 - to % 32);
    }
  }
}

}  // namespace

std::pair<Image, Image> ThresholdLocally(const Picture& grey, double text_size, std::span<const Box> letters,
                                         int times) {
  const int side = std::clamp(static_cast<int>(std::lround(kGroundSide * text_size)), 2, 256);
  const int reach = std::clamp(static_cast<int>(std::lround(kBlurReach * text_size)), 1, 7);  // Sums fit 16 bits
  const int width = grey.width;
  const auto [ink_cuts, print_cuts] = CutsOfBlocks(grey, side, letters);
  const auto row_at = [&](int y) {
    return &grey.pixels[static_cast<std::size_t>(std::clamp(y, 0, grey.height - 1)) * width];
  };
  const float sharp = 1.0F / static_cast<float>(times);  // Small type has little room for it
  const float weight = sharp / static_cast<float>((2 * reach + 1) * (2 * reach + 1));

  Image ink = OwnImage(pixCreate(times * width, times * grey.height, 1));
  std::vector<std::uint16_t> columns(width + 2 * reach);  // Sums down the rows within reach
  std::vector<std::uint16_t> around(width);
  std::vector<float> cut(width + side);
  std::vector<float> above(width + 1);
  std::vector<float> lightness(width + 1);
  for (int y = -2 * reach; y <= grey.height; ++y) {
    std::transform(&columns[reach], &columns[reach + width], row_at(y + reach), &columns[reach], std::plus());
    if (y < 0) continue;
    std::fill_n(columns.begin(), reach, columns[reach]);
    std::fill_n(columns.rbegin(), reach, columns[reach + width - 1]);
    std::copy_n(columns.begin(), width, around.begin());
    for (int step = 1; step <= 2 * reach; ++step)
      std::transform(around.begin(), around.end(), &columns[step], around.begin(), std::plus());
    for (int block = 0; y % side == 0 && y < grey.height && block < ink_cuts.width; ++block)
      std::fill_n(&cut[block * side], side, ink_cuts.pixels[y / side * ink_cuts.width + block]);
    const std::uint8_t* __restrict row = row_at(y);
    for (int x = 0; x < width; ++x) lightness[x] = (1 + sharp) * row[x] - weight * around[x] - cut[x];
    if (y > 0) SetInk(above, lightness, times, *ink, times * (y - 1));
    std::swap(above, lightness);
    std::transform(&columns[reach], &columns[reach + width], row_at(y - reach), &columns[reach], std::minus());
  }
  const Components marks(*ink);
  Image too_pale = OwnImage(pixCreateTemplate(ink.get()));
  for (int mark = 0; mark < std::ssize(marks.All()); ++mark) {
    const auto is_print = [&, &least = print_cuts](const InkRun& run) {
      const int y = run.y / times;
      const int middle = (run.left + run.right) / 2 / times;
      const std::uint8_t darkest =
          *std::min_element(row_at(y) + run.left / times, row_at(y) + (run.right - 1) / times + 1);
      return darkest < least.pixels[y / side * least.width + middle / side];
    };
    if (std::ranges::none_of(marks.RunsOf(mark), is_print)) marks.Draw(mark, true, *too_pale);
  }
  pixSubtract(ink.get(), ink.get(), too_pale.get());
  return {std::move(ink), std::move(too_pale)};
}

}  // namespace glyphd::reader
