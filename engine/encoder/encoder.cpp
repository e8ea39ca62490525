#include "glyphd/encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr int kGridSide = 8;
constexpr std::int64_t kFine = 256;  // Positions are in 1/256 of a pixel
constexpr std::int64_t kFullInk = 255;

// How much ink each grey value stands for.
using InkTable = std::array<std::uint8_t, 256>;

// The ink above and to the left of every corner of a pixel. That of the largest image fits 32 bits.
class InkSums {
 public:
  InkSums(const GlyphImage& image, const InkTable& table)
      : width_(image.width), height_(image.height), stride_(width_ + 2), sums_(stride_ * (height_ + 2)) {
    const std::uint8_t* pixel = image.pixels.data();
    for (std::int64_t y = 0; y < height_; ++y) {
      const std::uint32_t* above = &sums_[y * stride_ + 1];
      std::uint32_t* row = &sums_[(y + 1) * stride_ + 1];
      std::uint32_t ink = 0;
      for (std::int64_t x = 0; x < width_; ++x) row[x] = above[x] + (ink += table[*pixel++]);
    }
  }

  [[nodiscard]] std::int64_t At(std::int64_t x, std::int64_t y) const { return sums_[y * stride_ + x]; }

  // For a point given in 1/kFine of a pixel, and scaled by kFine squared. Exact, since ink is even within a pixel.
  [[nodiscard]] std::int64_t Between(std::int64_t fine_x, std::int64_t fine_y) const {
    const auto [x, across] = Split(fine_x, width_);
    const auto [y, down] = Split(fine_y, height_);
    return (At(x, y) * (kFine - across) + At(x + 1, y) * across) * (kFine - down) +
           (At(x, y + 1) * (kFine - across) + At(x + 1, y + 1) * across) * down;
  }

 private:
  static std::pair<std::int64_t, std::int64_t> Split(std::int64_t fine, std::int64_t size) {
    fine = std::clamp<std::int64_t>(fine, 0, size * kFine);
    return {fine / kFine, fine % kFine};
  }

  std::int64_t width_;
  std::int64_t height_;
  std::int64_t stride_;  // With a spare column and row, which Between reads with a weight of 0
  std::vector<std::uint32_t> sums_;
};

// Where the cells lie along one axis, in 1/kFine of a pixel.
struct Axis {
  std::int64_t start;
  std::int64_t cell_size;
};

// The pixels that are at least half ink lie within it.
struct Extent {
  int left;
  int top;
  int right;
  int bottom;
};

// Rounded down, for values below 2^42.
std::int64_t SquareRoot(std::int64_t value) {
  std::int64_t root = 0;
  for (std::int64_t bit = std::int64_t{1} << 20; bit != 0; bit >>= 1) {
    root += (root + bit) * (root + bit) <= value ? bit : 0;
  }
  return root;
}

std::int64_t RoundedQuotient(std::int64_t dividend, std::int64_t divisor) {
  return dividend < 0 ? -((divisor / 2 - dividend) / divisor) : (dividend + divisor / 2) / divisor;
}

void CheckImage(const GlyphImage& image) {
  if (image.width > kMaxGlyphSide || image.height > kMaxGlyphSide) {
    throw Error(ErrorKind::kLimit, fmt::format("a glyph of {} x {} pixels is too large: the limit is {} a side",
                                               image.width, image.height, kMaxGlyphSide));
  }
  if (image.width < 1 || image.height < 1) throw Error(ErrorKind::kInvalid, "width and height must be at least 1");
  if (const auto size = static_cast<std::size_t>(image.width) * image.height; image.pixels.size() != size) {
    throw Error(ErrorKind::kInvalid, fmt::format("an image of {} x {} takes {} bytes, one a pixel, not {}", image.width,
                                                 image.height, size, image.pixels.size()));
  }
}

// Lays eight cells over the centroid +- 2.2 standard deviations.
template <typename InkBefore>
Axis LayCells(std::int64_t size, InkBefore ink_before) {
  const std::int64_t total = ink_before(size);
  const auto ink = [&](std::int64_t pixel) { return ink_before(pixel + 1) - ink_before(pixel); };
  std::int64_t moment = 0;
  for (std::int64_t pixel = 0; pixel < size; ++pixel) moment += ink(pixel) * (pixel * kFine + kFine / 2);
  const std::int64_t centre = moment / total;
  std::int64_t spread = 0;
  for (std::int64_t pixel = 0; pixel < size; ++pixel) {
    const std::int64_t distance = pixel * kFine + kFine / 2 - centre;
    spread += ink(pixel) * (distance * distance / kFine);
  }
  // A pixel is a square, not a point: its own variance is 1/12.
  const std::int64_t deviation = SquareRoot(spread / total * kFine + kFine * kFine / 12);
  const std::int64_t cell_size = deviation * 11 / 20;
  return {centre - kGridSide / 2 * cell_size, cell_size};
}

std::optional<Extent> FindExtent(const GlyphImage& image, const InkTable& table) {
  const auto is_blank = [&](const Extent& part) {
    for (int y = part.top; y < part.bottom; ++y) {
      for (int x = part.left; x < part.right; ++x) {
        if (table[image.pixels[y * image.width + x]] > kFullInk / 2) return false;
      }
    }
    return true;
  };
  int top = 0;
  while (top < image.height && is_blank({0, top, image.width, top + 1})) ++top;
  if (top == image.height) return std::nullopt;
  Extent ink{0, top, image.width, image.height};
  while (is_blank({0, ink.bottom - 1, image.width, ink.bottom})) --ink.bottom;
  while (is_blank({ink.left, top, ink.left + 1, ink.bottom})) ++ink.left;
  while (is_blank({ink.right - 1, top, ink.right, ink.bottom})) --ink.right;
  return ink;
}

void SetMetric(Record& record, Metric metric, std::int64_t value) {
  record.metrics[metric] = static_cast<std::uint8_t>(std::clamp<std::int64_t>(value, 0, 255));
  record.known |= 1U << metric;
}

// Scales the cells to a root mean square of 6.5, so that heavy and light impressions of a letter look alike.
void SetLevels(Record& record, std::array<std::int64_t, kCells> ink) {
  const std::int64_t most = std::max<std::int64_t>(std::ranges::max(ink), 1);
  std::int64_t squares = 0;
  for (std::int64_t& cell : ink) {
    cell = cell * 4096 / most;
    squares += cell * cell;
  }
  const std::int64_t length = std::max<std::int64_t>(SquareRoot(squares), 1);
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    record.SetLevel(cell, std::min<std::int64_t>(RoundedQuotient(52 * ink[cell], length), 15));
  }
}

Record EncodeInk(const GlyphImage& image, const InkTable& table, const Placement* placement) {
  const InkSums sums(image, table);
  const std::int64_t total = sums.At(image.width, image.height);
  Record record;
  if (total == 0) return record;

  const Axis across = LayCells(image.width, [&](std::int64_t x) { return sums.At(x, image.height); });
  const Axis down = LayCells(image.height, [&](std::int64_t y) { return sums.At(image.width, y); });
  std::array<std::array<std::int64_t, kGridSide + 1>, kGridSide + 1> corners{};
  std::array<std::int64_t, kCells> cells{};
  for (int y = 0; y <= kGridSide; ++y) {
    for (int x = 0; x <= kGridSide; ++x) {
      corners[y][x] = sums.Between(across.start + x * across.cell_size, down.start + y * down.cell_size);
      if (x == 0 || y == 0) continue;
      cells[(y - 1) * kGridSide + x - 1] =
          corners[y][x] - corners[y][x - 1] - corners[y - 1][x] + corners[y - 1][x - 1];
    }
  }
  SetLevels(record, cells);
  SetMetric(record, kAspect, RoundedQuotient(128 * across.cell_size, across.cell_size + down.cell_size));
  const std::optional<Extent> ink = placement != nullptr ? FindExtent(image, table) : std::nullopt;
  if (!ink) return record;

  constexpr std::int64_t kUnit = Placement::kUnit;
  const auto scaled = [&](std::int64_t length) { return RoundedQuotient(32 * length, placement->text_size); };
  SetMetric(record, kHeight, scaled((ink->bottom - ink->top) * kUnit));
  SetMetric(record, kWidth, scaled((ink->right - ink->left) * kUnit));
  SetMetric(record, kArea, scaled(SquareRoot(total * kUnit * kUnit / kFullInk)));
  if (placement->baseline) {
    SetMetric(record, kTop, 128 + scaled(*placement->baseline - ink->top * kUnit));
    SetMetric(record, kBottom, 128 + scaled(*placement->baseline - ink->bottom * kUnit));
  }
  if (placement->gap) SetMetric(record, kBearing, 32 + scaled(*placement->gap + (image.width - ink->right) * kUnit));
  return record;
}

constexpr InkTable InkBetween(int paper, int ink) {
  InkTable table{};
  for (int grey = 0; grey < 256; ++grey) table[grey] = std::clamp((grey - paper) * 255 / (ink - paper), 0, 255);
  return table;
}

// A dark border all round means dark paper. Anything less may be a tight crop of a dark letter such as H.
bool HasDarkPaper(const GlyphImage& image, int middle) {
  const auto dark = [&](int x, int y) { return static_cast<int>(image.pixels[y * image.width + x] < middle); };
  int border = 0;
  for (int x = 0; x < image.width; ++x) border += dark(x, 0) + dark(x, image.height - 1);
  for (int y = 0; y < image.height; ++y) border += dark(0, y) + dark(image.width - 1, y);
  return 20 * border >= 19 * 2 * (image.width + image.height);
}

// Stretches the image's own contrast. The paper's grain must count for nothing, as it would pull the moments outwards.
InkTable InkOfLoneGlyph(const GlyphImage& image) {
  constexpr int kLeastContrast = 12;
  const auto [darkest, lightest] = std::ranges::minmax(image.pixels);
  if (lightest - darkest < kLeastContrast) return lightest < 128 ? InkBetween(255, lightest) : InkTable{};
  const int middle = (darkest + lightest + 1) / 2;
  const bool dark_paper = HasDarkPaper(image, middle);
  const int paper = dark_paper ? darkest : lightest;
  const int ink = dark_paper ? lightest : darkest;
  const int range = lightest - darkest;
  std::array<int, 256> counts{};  // By distance from the purest paper
  for (const std::uint8_t grey : image.pixels) ++counts[std::abs(grey - paper)];
  int median = 0;
  for (int left = std::reduce(counts.begin(), counts.begin() + range / 2) / 2; left >= counts[median]; ++median) {
    left -= counts[median];
  }
  const int grain = std::min(2 * median, range / 2);
  return InkBetween(dark_paper ? paper + grain : paper - grain, ink);
}

}  // namespace

Record Encode(const GlyphImage& image) {
  CheckImage(image);
  return EncodeInk(image, InkOfLoneGlyph(image), nullptr);
}

Record Encode(const GlyphImage& image, const Placement& placement) {
  CheckImage(image);
  if (placement.text_size <= 0) throw Error(ErrorKind::kInvalid, "the text size must be positive");
  static constexpr InkTable kBlackOnWhite = InkBetween(255, 0);
  return EncodeInk(image, kBlackOnWhite, &placement);
}

}  // namespace glyphd
