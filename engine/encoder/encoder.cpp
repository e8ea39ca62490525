#include "glyphd/encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr int kGridSide = 8;
constexpr std::int64_t kFine = 256;  // Positions are in 1/256 of a pixel
constexpr std::int64_t kFullInk = 255;

// How much ink each grey value stands for.
using InkTable = std::array<std::uint8_t, 256>;

// The ink of each column, or of each row.
struct Profile {
  std::vector<std::int64_t> ink;
  int first = 0;  // The extent of the pixels that are at least half ink
  int end = 0;
};

// The share of one pixel in one cell, along one axis.
struct Share {
  int pixel;
  int cell;
  std::int64_t weight;
};

struct Axis {
  std::vector<Share> shares;
  std::int64_t cell_size;
};

std::int64_t SquareRoot(std::int64_t value) {
  std::int64_t root = 0;
  for (std::int64_t bit = std::int64_t{1} << 30; bit != 0; bit >>= 1) {
    if ((root + bit) * (root + bit) <= value) root += bit;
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
Axis LayCells(const std::vector<std::int64_t>& ink, std::int64_t total) {
  const auto size = static_cast<std::int64_t>(ink.size());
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
  Axis axis{{}, deviation * 11 / 20};
  for (int cell = 0; cell < kGridSide; ++cell) {
    const std::int64_t from = centre + (cell - kGridSide / 2) * axis.cell_size;
    const std::int64_t to = from + axis.cell_size;
    for (std::int64_t pixel = std::max<std::int64_t>(from, 0) / kFine; pixel < size && pixel * kFine < to; ++pixel) {
      const std::int64_t weight = std::min(to, (pixel + 1) * kFine) - std::max(from, pixel * kFine);
      axis.shares.push_back({static_cast<int>(pixel), cell, weight});
    }
  }
  return axis;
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
  Profile columns{std::vector<std::int64_t>(image.width), image.width, 0};
  Profile rows{std::vector<std::int64_t>(image.height), image.height, 0};
  std::int64_t total = 0;
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const int ink = table[image.pixels[y * image.width + x]];
      columns.ink[x] += ink;
      rows.ink[y] += ink;
      if (ink <= kFullInk / 2) continue;
      columns.first = std::min(columns.first, x);
      columns.end = std::max(columns.end, x + 1);
      rows.first = std::min(rows.first, y);
      rows.end = y + 1;
    }
    total += rows.ink[y];
  }
  Record record;
  if (total == 0) return record;

  const Axis across = LayCells(columns.ink, total);
  const Axis down = LayCells(rows.ink, total);
  std::array<std::int64_t, kCells> sums{};
  for (const Share& row : down.shares) {
    const std::uint8_t* pixels = &image.pixels[row.pixel * image.width];
    for (const Share& column : across.shares) {
      sums[row.cell * kGridSide + column.cell] += table[pixels[column.pixel]] * column.weight * row.weight;
    }
  }
  SetLevels(record, sums);
  SetMetric(record, kAspect, RoundedQuotient(128 * across.cell_size, across.cell_size + down.cell_size));
  if (placement == nullptr || rows.end == 0) return record;

  constexpr std::int64_t kUnit = Placement::kUnit;
  const auto scaled = [&](std::int64_t length) { return RoundedQuotient(32 * length, placement->text_size); };
  SetMetric(record, kHeight, scaled((rows.end - rows.first) * kUnit));
  SetMetric(record, kWidth, scaled((columns.end - columns.first) * kUnit));
  SetMetric(record, kArea, scaled(SquareRoot(total * kUnit * kUnit / kFullInk)));
  if (placement->baseline) {
    SetMetric(record, kTop, 128 + scaled(*placement->baseline - rows.first * kUnit));
    SetMetric(record, kBottom, 128 + scaled(*placement->baseline - rows.end * kUnit));
  }
  if (placement->gap) SetMetric(record, kBearing, 32 + scaled(*placement->gap + (image.width - columns.end) * kUnit));
  return record;
}

InkTable InkBetween(int paper, int ink) {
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
  static const InkTable kBlackOnWhite = InkBetween(255, 0);
  return EncodeInk(image, kBlackOnWhite, &placement);
}

}  // namespace glyphd
