#include "client/read/image/binarise.h"

#include <leptonica/allheaders.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace glyphd {
namespace {

constexpr int kTile = 64;
constexpr int kLeastContrast = 24;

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

int MedianGrey(std::vector<int> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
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
      shades.push_back(around.empty() ? std::max(3 * floor, 1) : MedianGrey(around));
    }
  }
  return shades;
}

// Where to cut, in 1/256 of the paper's shade: half way to the ink of a typical tile of text.
int InkThreshold(const GreySurvey& survey, const std::vector<int>& paper) {
  std::vector<int> grains;
  grains.reserve(survey.tiles.size());
  for (const GreyTile& tile : survey.tiles) grains.push_back(tile.light - tile.median);
  const int least_contrast = std::max(kLeastContrast, 6 * MedianGrey(grains));
  std::vector<int> inks;
  for (std::size_t index = 0; index < paper.size(); ++index) {
    const GreyTile& tile = survey.tiles[index];
    if (std::min(tile.light, paper[index]) - tile.darkest >= std::min(least_contrast, paper[index] / 2 + 1)) {
      inks.push_back(256 * tile.darkest / paper[index]);
    }
  }
  return inks.empty() ? 128 : (256 + MedianGrey(inks)) / 2;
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
  int pale_places = 0;
  if (shades > 2) {
    cuts = PaperShades(survey);
    const int threshold = InkThreshold(survey, cuts);
    for (std::size_t index = 0; index < cuts.size(); ++index) {
      const GreyTile& tile = survey.tiles[index];
      const int paper = std::min(tile.light, cuts[index]);
      cuts[index] = (cuts[index] * threshold + 128) / 256;
      // Show-through and stains seldom come this far.
      const int least_depth = std::max(2 * kLeastContrast, (paper - cuts[index]) * 2 / 3);
      pale_places += tile.darkest >= cuts[index] && paper - tile.darkest >= least_depth ? 1 : 0;
    }
  }
  const std::uint8_t* pixel = grey.pixels.data();
  l_uint32* row = pixGetData(ink.get());
  for (int y = 0; y < grey.height; ++y, row += pixGetWpl(ink.get())) {
    const int* row_cuts = &cuts[y / kTile * survey.columns];
    for (int x = 0; x < grey.width; ++x) {
      if (*pixel++ < row_cuts[x / kTile]) SET_DATA_BIT(row, x);
    }
  }
  return {std::move(ink), pale_places};
}

}  // namespace glyphd
