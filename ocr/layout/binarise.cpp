#include "ocr/layout/binarise.h"

#include <leptonica/allheaders.h>

#include <array>
#include <numeric>

#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr int kTile = 64;
constexpr int kLeastContrast = 24;
constexpr int kContrastInGrains = 6;
constexpr int kHalfway = 128;

using GreyCounts = std::array<std::int64_t, 256>;

struct GreyTile {
  int darkest;
  int median;
  int light;  // A tenth of the pixels are lighter
  int lightest;
};

struct GreySurvey {
  int columns = 0;
  int rows = 0;
  std::vector<GreyTile> tiles;
  GreyCounts counts{};
};

// The least value that `percent` of the pixels do not pass.
int GreyPercentile(const GreyCounts& counts, int percent) {
  const std::int64_t total = std::reduce(counts.begin(), counts.end());
  std::int64_t left = std::max<std::int64_t>(1, total * percent / 100);
  int grey = 0;
  while (grey < 255 && (left -= counts[grey]) > 0) ++grey;
  return grey;
}

GreySurvey SurveyGrey(const Picture& page) {
  GreySurvey survey{(page.width + kTile - 1) / kTile, (page.height + kTile - 1) / kTile};
  for (int top = 0; top < page.height; top += kTile) {
    for (int left = 0; left < page.width; left += kTile) {
      GreyCounts counts{};
      for (std::size_t y = top; y < static_cast<std::size_t>(std::min(top + kTile, page.height)); ++y) {
        for (int x = left; x < std::min(left + kTile, page.width); ++x) ++counts[page.pixels[y * page.width + x]];
      }
      survey.tiles.push_back({GreyPercentile(counts, 0), GreyPercentile(counts, 50), GreyPercentile(counts, 90),
                              GreyPercentile(counts, 100)});
      for (int grey = 0; grey < 256; ++grey) survey.counts[grey] += counts[grey];
    }
  }
  return survey;
}

// Paper is the commoner shade, both on the whole and wherever shades meet: so wide black margins do not mislead.
bool PaperIsDark(const GreySurvey& survey) {
  const int darkest = GreyPercentile(survey.counts, 0);
  const int lightest = GreyPercentile(survey.counts, 100);
  std::int64_t lean = 0;
  for (const GreyTile& tile : survey.tiles) lean += 2 * tile.median - tile.darkest - tile.lightest;
  return 2 * GreyPercentile(survey.counts, 50) < darkest + lightest && lean < 0;
}

// The paper's shade at each tile, which follows shadows and stains, but not into black margins.
std::vector<int> PaperShades(const GreySurvey& survey) {
  const int floor = GreyPercentile(survey.counts, 90) / 3;
  std::vector<int> shades;
  for (int row = 0; row < survey.rows; ++row) {
    for (int column = 0; column < survey.columns; ++column) {
      std::vector<int> around;
      for (int y = std::max(row - 1, 0); y <= std::min(row + 1, survey.rows - 1); ++y) {
        for (int x = std::max(column - 1, 0); x <= std::min(column + 1, survey.columns - 1); ++x) {
          const GreyTile& tile = survey.tiles[y * survey.columns + x];
          if (tile.light > floor) around.push_back(tile.light);
        }
      }
      shades.push_back(around.empty() ? std::max(3 * floor, 1) : Quantile(around, 0.5));
    }
  }
  return shades;
}

// The darkest shade of each tile that has marks, in 1/256 of its paper's.
std::vector<int> InkShades(const GreySurvey& survey, const std::vector<int>& paper) {
  std::vector<int> grains;
  grains.reserve(survey.tiles.size());
  for (const GreyTile& tile : survey.tiles) grains.push_back(tile.light - tile.median);
  const int least_contrast = std::max(kLeastContrast, kContrastInGrains * Quantile(grains, 0.5));
  std::vector<int> inks;
  for (std::size_t index = 0; index < paper.size(); ++index) {
    const GreyTile& tile = survey.tiles[index];
    if (std::min(tile.light, paper[index]) - tile.darkest >= std::min(least_contrast, paper[index] / 2 + 1)) {
      inks.push_back(256 * tile.darkest / paper[index]);
    }
  }
  return inks;
}

// The mean step from paper to ink of the shade `ink`, as a share of the way between them: low where marks are blurred.
double Sharpness(const Picture& page, const GreySurvey& survey, const std::vector<int>& paper, int ink) {
  double steps = 0;
  std::int64_t count = 1;
  for (std::size_t y = 0; y < static_cast<std::size_t>(page.height); ++y) {
    const std::uint8_t* row = &page.pixels[y * page.width];
    for (int x = 1; x < page.width; ++x) {
      const int shade = paper[y / kTile * survey.columns + x / kTile];
      const int cut = shade * (256 + ink) / 512;
      if (row[x] >= cut || row[x - 1] < cut) continue;
      steps += (row[x - 1] - row[x]) * 256.0 / (shade * (256 - ink));
      ++count;
    }
  }
  return steps / static_cast<double>(count);
}

// Where to cut, in 1/256 of the paper's shade: half way to the ink of a typical tile of text. Blurred marks that are
// very faint, or faint beside some that are not, show through from the other side.
int InkThreshold(const Picture& page, const GreySurvey& survey, const std::vector<int>& paper, bool& shows_through) {
  constexpr int kFaint = 170;
  constexpr int kVeryFaint = 200;
  constexpr double kBlurred = 0.4;
  constexpr double kSharp = 0.7;
  constexpr std::ptrdiff_t kPlenty = 3;
  std::vector<int> inks = InkShades(survey, paper);
  if (inks.empty()) return kHalfway;
  if (const int ink = Quantile(inks, 0.5); ink > kFaint) {
    const auto strong = std::ranges::count_if(inks, [](int each) { return each < kHalfway; });
    const int signs = static_cast<int>(strong >= kPlenty) + static_cast<int>(ink > kVeryFaint);
    shows_through = signs > 0 && Sharpness(page, survey, paper, ink) < (signs == 2 ? kSharp : kBlurred);
    if (shows_through) std::erase_if(inks, [](int each) { return each >= kHalfway; });
  }
  return inks.empty() ? kHalfway : (256 + Quantile(inks, 0.5)) / 2;
}

bool MostlySet(Pix& bits) {
  int set = 0;
  pixCountPixels(&bits, &set, nullptr);
  return 2 * static_cast<std::int64_t>(set) >= static_cast<std::int64_t>(pixGetWidth(&bits)) * pixGetHeight(&bits);
}

}  // namespace

Binarised Binarise(Image page) {
  if (pixGetDepth(page.get()) == 1 && !MostlySet(*page)) return {std::move(page)};
  Picture grey = ToPicture(*page);
  page.reset();
  Image ink = OwnImage(pixCreate(grey.width, grey.height, 1));
  GreySurvey survey = SurveyGrey(grey);
  const auto shades = std::ranges::count_if(survey.counts, [](std::int64_t count) { return count > 0; });
  if (shades == 1) return {std::move(ink)};
  if (PaperIsDark(survey)) {
    for (std::uint8_t& pixel : grey.pixels) pixel = 255 - pixel;
    survey = SurveyGrey(grey);
  }

  std::vector<int> cuts(survey.tiles.size(), GreyPercentile(survey.counts, 100));
  Binarised result;
  if (shades > 2) {
    cuts = PaperShades(survey);
    const int threshold = InkThreshold(grey, survey, cuts, result.shows_through);
    for (int& cut : cuts) cut = (cut * threshold + 128) / 256;
  }
  const std::uint8_t* pixel = grey.pixels.data();
  l_uint32* row = pixGetData(ink.get());
  for (int y = 0; y < grey.height; ++y, row += pixGetWpl(ink.get())) {
    const int* row_cuts = &cuts[y / kTile * survey.columns];
    for (int left = 0; left < grey.width; left += 32) {
      const int count = std::min(32, grey.width - left);
      const int cut = row_cuts[left / kTile];
      if (survey.tiles[y / kTile * survey.columns + left / kTile].darkest < cut) {
        for (int x = 0; x < count; ++x) row[left / 32] |= static_cast<l_uint32>(pixel[x] < cut) << (31 - x);
      }
      pixel += count;
    }
  }
  result.ink = std::move(ink);
  if (shades > 2) result.grey = std::move(grey);
  return result;
}

}  // namespace glyphd::reader
