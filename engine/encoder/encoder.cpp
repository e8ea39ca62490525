#include "glyphd/encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr int kGridSide = 8;
constexpr std::int64_t kFine = 256;  // Positions are in 1/256 of a pixel
constexpr std::int64_t kFullInk = 255;

// How much ink each grey value stands for.
using InkTable = std::array<std::uint8_t, 256>;

// Where the cells lie along one axis, in 1/kFine of a pixel.
struct Axis {
  std::int64_t start;
  std::int64_t cell_size;
};

using Corners = std::array<std::int64_t, kGridSide + 1>;

// Running totals of the ink, down each column and over the whole image. That of the largest image fits 32 bits.
class InkSums {
 public:
  template <typename InkOf>
  InkSums(const GlyphImage& image, InkOf ink_of)
      : width_(image.width),
        height_(image.height),
        sums_(std::make_unique_for_overwrite<std::uint32_t[]>(width_ * (height_ + 1) + height_)),
        rows_(&sums_[width_ * (height_ + 1)]) {
    std::fill_n(sums_.get(), width_, 0);
    for (std::int64_t y = 0; y < height_; ++y) {
      const std::uint8_t* __restrict pixels = &image.pixels[y * width_];
      const std::uint32_t* __restrict above = &sums_[y * width_];
      std::uint32_t* __restrict below = &sums_[(y + 1) * width_];
      std::uint32_t row = 0;
      for (std::int64_t x = 0; x < width_; ++x) {
        const std::uint32_t ink = ink_of(pixels[x]);
        below[x] = above[x] + ink;
        row += ink;
      }
      rows_[y] = row;
    }
  }

  [[nodiscard]] std::span<const std::uint32_t> Rows() const { return {rows_, rows_ + height_}; }
  [[nodiscard]] std::span<const std::uint32_t> Columns() const { return {&sums_[height_ * width_], rows_}; }

  // The ink in each cell, scaled by kFine squared. Exact, since ink is even within a pixel.
  [[nodiscard]] std::array<std::int64_t, kCells> InCells(const Axis& across, const Axis& down) const {
    std::array<Place, kGridSide + 1> edges;
    for (int edge = 0; edge <= kGridSide; ++edge) edges[edge] = Split(across.start + edge * across.cell_size, width_);
    std::array<std::int64_t, kCells> cells;
    Corners upper = Above(Split(down.start, height_), edges);
    for (int y = 0; y < kGridSide; ++y) {
      const Corners lower = Above(Split(down.start + (y + 1) * down.cell_size, height_), edges);
      for (int x = 0; x < kGridSide; ++x) cells[y * kGridSide + x] = lower[x + 1] - lower[x] - upper[x + 1] + upper[x];
      upper = lower;
    }
    return cells;
  }

 private:
  // A pixel, and how much of it lies before the point.
  struct Place {
    std::int64_t pixel;
    std::int64_t part;
  };

  static Place Split(std::int64_t fine, std::int64_t size) {
    fine = std::clamp<std::int64_t>(fine, 0, size * kFine);
    const std::int64_t pixel = std::min(fine, size * kFine - 1) / kFine;
    return {pixel, fine - pixel * kFine};
  }

  // The ink above a level and to the left of each edge.
  [[nodiscard]] Corners Above(Place level, const std::array<Place, kGridSide + 1>& edges) const {
    const std::uint32_t* upper = &sums_[level.pixel * width_];
    const std::uint32_t* lower = upper + width_;
    const auto blend = [&](std::int64_t above, std::int64_t below) {
      return above * kFine + (below - above) * level.part;
    };
    Corners corners;
    std::uint32_t above = 0;
    std::uint32_t below = 0;
    for (std::int64_t edge = 0, x = 0; edge <= kGridSide; ++edge) {
      for (; x < edges[edge].pixel; ++x) {
        above += upper[x];
        below += lower[x];
      }
      corners[edge] = blend(above, below) * kFine + blend(upper[x], lower[x]) * edges[edge].part;
    }
    return corners;
  }

  std::int64_t width_;
  std::int64_t height_;
  std::unique_ptr<std::uint32_t[]> sums_;  // For each edge of a row, the ink above it in each column; then rows_
  std::uint32_t* rows_;
};

// The pixels that are at least half ink lie within it.
struct Extent {
  int left;
  int top;
  int right;
  int bottom;
};

// Rounded down. A double's root is exact enough for that on every machine, for values below 2^52.
std::int64_t SquareRoot(std::int64_t value) { return static_cast<std::int64_t>(std::sqrt(static_cast<double>(value))); }

// Divides many numbers by one, and rounds down, without a division each. For quotients of a few thousand.
class Divider {
 public:
  explicit Divider(std::int64_t divisor) : divisor_(divisor), inverse_((1 - 1e-9) / static_cast<double>(divisor)) {}

  std::int64_t operator()(std::int64_t dividend) const {
    const auto at_most_one_less = static_cast<std::int64_t>(static_cast<double>(dividend) * inverse_);
    return at_most_one_less + ((at_most_one_less + 1) * divisor_ <= dividend);
  }

 private:
  std::int64_t divisor_;
  double inverse_;
};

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
Axis LayCells(std::span<const std::uint32_t> ink, std::int64_t total) {
  const std::int64_t size = std::ssize(ink);
  std::int64_t moment = 0;
  for (std::int64_t pixel = 0; pixel < size; ++pixel) moment += ink[pixel] * (pixel * kFine + kFine / 2);
  const std::int64_t centre = moment / total;
  std::int64_t spread = 0;
  for (std::int64_t pixel = 0; pixel < size; ++pixel) {
    const std::int64_t distance = pixel * kFine + kFine / 2 - centre;
    spread += ink[pixel] * (distance * distance / kFine);
  }
  // A pixel is a square, not a point: its own variance is 1/12.
  const std::int64_t deviation = SquareRoot(spread / total * kFine + kFine * kFine / 12);
  const std::int64_t cell_size = deviation * 11 / 20;
  return {centre - kGridSide / 2 * cell_size, cell_size};
}

template <typename InkOf>
std::optional<Extent> FindExtent(const GlyphImage& image, InkOf ink_of) {
  const auto is_blank = [&](const Extent& part) {
    for (int y = part.top; y < part.bottom; ++y) {
      for (int x = part.left; x < part.right; ++x) {
        if (ink_of(image.pixels[y * image.width + x]) > kFullInk / 2) return false;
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
void SetLevels(Record& record, const std::array<std::int64_t, kCells>& ink) {
  const Divider by_most(std::max<std::int64_t>(std::ranges::max(ink), 1));
  std::array<int, kCells> levels;
  for (std::size_t cell = 0; cell < kCells; ++cell) levels[cell] = static_cast<int>(by_most(ink[cell] * 4096));
  const int squares = std::inner_product(levels.begin(), levels.end(), levels.begin(), 0);
  const int length = std::max(static_cast<int>(SquareRoot(squares)), 1);
  // Numbers this small divide exactly as floats, which goes several at a time.
  for (int& level : levels) {
    const int dividend = 52 * level + length / 2;
    level = std::min(static_cast<int>(static_cast<float>(dividend) / static_cast<float>(length)), 15);
  }
  for (std::size_t pair = 0; pair < kCells / 2; ++pair)
    record.cells[pair] = levels[2 * pair] << 4 | levels[2 * pair + 1];
}

template <typename InkOf>
Record EncodeInk(const GlyphImage& image, InkOf ink_of, const Placement* placement) {
  InkSums sums(image, ink_of);
  const std::int64_t total = std::reduce(sums.Rows().begin(), sums.Rows().end());
  Record record;
  if (total == 0) return record;

  const Axis across = LayCells(sums.Columns(), total);
  const Axis down = LayCells(sums.Rows(), total);
  SetLevels(record, sums.InCells(across, down));
  SetMetric(record, kAspect, RoundedQuotient(128 * across.cell_size, across.cell_size + down.cell_size));
  const std::optional<Extent> ink = placement != nullptr ? FindExtent(image, ink_of) : std::nullopt;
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
  const InkTable table = InkOfLoneGlyph(image);
  return EncodeInk(image, [&](std::uint8_t grey) { return table[grey]; }, nullptr);
}

Record Encode(const GlyphImage& image, const Placement& placement) {
  CheckImage(image);
  if (placement.text_size <= 0) throw Error(ErrorKind::kInvalid, "the text size must be positive");
  return EncodeInk(image, [](std::uint8_t grey) { return 255 - grey; }, &placement);
}

}  // namespace glyphd
