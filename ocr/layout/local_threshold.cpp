#include "ocr/layout/local_threshold.h"

#include <leptonica/allheaders.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr double kBlockSide = 0.25;  // In text sizes. Paper and ink are measured in blocks
constexpr int kPaperWindow = 11;     // In blocks: wider than any stroke
constexpr int kInkWindow = 3;
constexpr double kCutAt = 0.45;  // Of the way from paper to the ink nearby,
// which is taken to be at least this dark, beside the usual ink. A mark must reach the second somewhere, or it is a
// stain or shows through from the other side.
constexpr double kPalestInk = 0.6;
constexpr double kPalestPrint = 0.42;
constexpr double kBlurReach = 0.1;  // In text sizes. A pixel is sharpened by its difference from the mean within that

// For each block, the shade under which a pixel is ink, and the one that a mark must reach somewhere to be print.
struct BlockCuts {
  Picture ink;
  Picture print;
};

BlockCuts CutsOfBlocks(const Picture& grey, int side, std::span<const Box> letters) {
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
  const Picture ink = ToPicture(*OwnImage(pixErodeGray(ToImage(darkest).get(), kInkWindow, kInkWindow)));
  std::vector<int> shades;
  for (const Box& letter : letters)
    shades.push_back(
        ink.pixels[(letter.top + letter.bottom) / 2 / side * ink.width + (letter.left + letter.right) / 2 / side]);
  const double usual =
      std::max(1 - Quantile(shades, 0.5) / 255.0, 0.1);  // The share of the paper's light that ink takes
  Picture print = cuts;
  for (std::size_t at = 0; at < cuts.pixels.size(); ++at) {
    const double depth = std::clamp(1 - ink.pixels[at] / 255.0, kPalestInk * usual, usual);
    cuts.pixels[at] = static_cast<std::uint8_t>(std::lround(cuts.pixels[at] * (1 - kCutAt * depth)));
    print.pixels[at] = static_cast<std::uint8_t>(std::lround(print.pixels[at] * (1 - kPalestPrint * usual)));
  }
  return {std::move(cuts), std::move(print)};
}

// From a byte of 0 or 1 for each pixel of row `y`, with room for seven more.
void SetRow(Pix& image, int y, const std::vector<std::uint8_t>& set) {
  l_uint32* bits = pixGetData(&image) + static_cast<std::ptrdiff_t>(y) * pixGetWpl(&image);
  for (std::size_t x = 0; x + 8 <= set.size(); x += 8) {
    // The product gathers the low bit of each byte in its top byte, the first pixel highest.
    std::uint64_t eight = 0;
    std::memcpy(&eight, &set[x], sizeof eight);
    bits[x / 32] |= static_cast<l_uint32>(eight * 0x8040201008040201 >> 56U) << (24 - x % 32);
  }
}

}  // namespace

Thresholded ThresholdLocally(const Picture& grey, double text_size, std::span<const Box> letters) {
  const int side = std::clamp(static_cast<int>(std::lround(kBlockSide * text_size)), 2, 256);
  const int reach = std::clamp(static_cast<int>(std::lround(kBlurReach * text_size)), 1, 7);  // Sums fit 16 bits
  const int width = grey.width;
  const BlockCuts cuts = CutsOfBlocks(grey, side, letters);
  const auto row_at = [&](int y) {
    return &grey.pixels[std::clamp<std::size_t>(std::max(y, 0), 0, grey.height - 1) * width];
  };
  const float weight = 1.0F / static_cast<float>((2 * reach + 1) * (2 * reach + 1));

  Image ink = OwnImage(pixCreate(width, grey.height, 1));
  std::vector<std::uint16_t> columns(width + 2 * reach);  // Sums down the rows within reach
  std::vector<std::uint16_t> around(width);
  Image print = OwnImage(pixCreate(width, grey.height, 1));
  std::vector<std::uint8_t> ink_cut(width + side);
  std::vector<std::uint8_t> print_cut(width + side);
  std::vector<std::uint8_t> dark(width + 7);
  for (int y = -2 * reach; y < grey.height; ++y) {
    std::transform(&columns[reach], &columns[reach + width], row_at(y + reach), &columns[reach], std::plus());
    if (y < 0) continue;
    std::fill_n(columns.begin(), reach, columns[reach]);
    std::fill_n(columns.rbegin(), reach, columns[reach + width - 1]);
    std::copy_n(columns.begin(), width, around.begin());
    for (int step = 1; step <= 2 * reach; ++step)
      std::transform(around.begin(), around.end(), &columns[step], around.begin(), std::plus());
    for (int block = 0; y % side == 0 && block < cuts.ink.width; ++block) {
      std::fill_n(&ink_cut[block * side], side, cuts.ink.pixels[y / side * cuts.ink.width + block]);
      std::fill_n(&print_cut[block * side], side, cuts.print.pixels[y / side * cuts.ink.width + block]);
    }
    const std::uint8_t* __restrict row = row_at(y);
    std::uint8_t* __restrict is_dark = dark.data();
    const std::uint16_t* __restrict sums = around.data();
    const std::uint8_t* __restrict cut = ink_cut.data();
    for (int x = 0; x < width; ++x) is_dark[x] = 2.0F * row[x] - weight * sums[x] < cut[x];
    SetRow(*ink, y, dark);
    std::transform(row, row + width, print_cut.begin(), dark.begin(), std::less());
    SetRow(*print, y, dark);
    std::transform(&columns[reach], &columns[reach + width], row_at(y - reach), &columns[reach], std::minus());
  }
  pixSeedfillBinary(print.get(), print.get(), ink.get(), 8);
  pixSubtract(ink.get(), ink.get(), print.get());
  return {std::move(print), std::move(ink)};
}

}  // namespace glyphd::reader
