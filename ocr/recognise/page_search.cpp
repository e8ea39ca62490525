#include "ocr/recognise/page_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "glyphd/error.h"
#include "ocr/layout/lines.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr double kLeastSize = 0.35;  // Beside the page's
// A long line of small type is not tried as capitals.
constexpr double kLargestSmallType = 0.9;
constexpr std::size_t kLongLine = 60;      // In pieces
constexpr float kUnstretchedSpace = 0.8F;  // Beside the page's usual one. A short line has no other
constexpr float kSureShare = 0.95F;
constexpr std::size_t kMostSureShapes = 50;
constexpr float kSizeSlack = 0.06F;
constexpr float kPoorLine = 1.3F;  // Beside the page
constexpr float kPoorCapitals = 1.15F;
constexpr float kPoorDistance = 14;
constexpr float kClearGain = 0.98F;

std::vector<const LayoutLine*> LinesOf(const Layout& layout) {
  std::vector<const LayoutLine*> lines;
  for (const LayoutRegion& region : layout.regions) {
    for (const LayoutLine& line : region.lines) lines.push_back(&line);
  }
  return lines;
}

// All the lattices' candidates go in one batch.
std::vector<std::vector<Result>> MatchAll(std::span<const Lattice> lattices, const MatchRecords& match) {
  std::vector<Record> records;
  for (const Lattice& lattice : lattices) records.insert(records.end(), lattice.records.begin(), lattice.records.end());
  const std::vector<Result> results = records.empty() ? std::vector<Result>() : match(records);
  if (results.size() != records.size() * kMatchesEach)
    throw Error(ErrorKind::kInvalid, "the matcher's reply does not have an answer for every record");
  std::vector<std::vector<Result>> matches;
  auto next = results.begin();
  for (const Lattice& lattice : lattices) {
    const auto first = std::exchange(next, next + std::ssize(lattice.records) * kMatchesEach);
    matches.emplace_back(first, next);
  }
  return matches;
}

// The size at which the line's letters would be as high as the entries that they matched.
double SizeByMatches(const PageSearch& page, std::size_t line, const Typeface& typeface) {
  const Lattice& lattice = page.lattices[line];
  std::vector<double> sizes;
  for (const Step& step : page.paths[line].steps) {
    const Record& entry = typeface.Find(page.matches[line][step.candidate * kMatchesEach + step.rank].id)->record;
    if (entry.Knows(kHeight) && entry.metrics[kHeight] >= 24)
      sizes.push_back(32.0 * lattice.candidates[step.candidate].box.Height() / entry.metrics[kHeight]);
  }
  return sizes.empty() ? lattice.text_size : Quantile(sizes, 0.5);
}

// The height of the line's shorter letters, which in a heading may be capitals.
double SizeByHeights(const LayoutLine& line) {
  std::vector<int> heights;
  heights.reserve(line.pieces.size());
  for (const Piece& piece : line.pieces) heights.push_back(piece.box.Height());
  const int tall = Quantile(heights, 0.8);
  std::erase_if(heights, [&](int height) { return 2 * height < tall; });
  return Quantile(heights, 0.3);
}

// As capitals are, which match some small letters well enough.
bool IsOfOneHeight(const LayoutLine& line) {
  const double height = SizeByHeights(line);
  const auto taller =
      std::ranges::count_if(line.pieces, [&](const Piece& piece) { return piece.box.Height() > 1.2 * height; });
  return 8 * taller < std::ssize(line.pieces);
}

}  // namespace

float PageSearch::Distance() const {
  float sum = 0;
  float slices = 0;
  for (std::size_t line = 0; line < paths.size(); ++line) {
    sum += paths[line].distance * static_cast<float>(lattices[line].slices.size());
    slices += static_cast<float>(lattices[line].slices.size());
  }
  return slices == 0 ? 0 : sum / slices;
}

std::vector<Lattice> CutLines(const Layout& layout) {
  const double typical_ink = TypicalInk(layout);
  std::vector<Lattice> lattices;
  for (const LayoutLine* line : LinesOf(layout))
    lattices.push_back(CutLine(layout.components, *line, line->text_size, typical_ink));
  return lattices;
}

PageSearch SearchPage(const Layout& layout, std::vector<Lattice> lattices, const Typeface& typeface,
                      const MatchRecords& match) {
  PageSearch page{std::move(lattices)};
  page.matches = MatchAll(page.lattices, match);
  SpellingCosts spelling(typeface.Spellings());
  const auto beginning = [&](std::size_t line) { return line == 0 ? 0 : page.paths[line - 1].ending; };
  UsualGaps page_gaps = FindUsualGaps(page.lattices);
  page_gaps.word = std::lerp(page_gaps.letter, page_gaps.word, kUnstretchedSpace);
  const auto search = [&](const Lattice& lattice, std::span<const Result> matches, std::size_t line) {
    return FindBestPath(lattice, matches, typeface, FindUsualGaps({&lattice, 1}, page_gaps), beginning(line), spelling);
  };
  const std::vector<const LayoutLine*> lines = LinesOf(layout);
  for (std::size_t line = 0; line < lines.size(); ++line)
    page.paths.push_back(search(page.lattices[line], page.matches[line], line));

  // Headings and notes, or all the lines of a page whose size was misjudged, get a second try.
  const float usual = page.Distance();
  const float poor = std::min(kPoorLine * usual, kPoorDistance);
  const double typical_ink = TypicalInk(layout);
  std::vector<Lattice> resized;
  std::vector<std::size_t> owners;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    std::vector<double> sizes{SizeByMatches(page, line, typeface)};
    if (page.paths[line].distance > (IsOfOneHeight(*lines[line]) ? std::min(kPoorCapitals * usual, poor) : poor)) {
      const double height = SizeByHeights(*lines[line]);
      sizes.push_back(height);
      if (height > kLargestSmallType * layout.text_size || lines[line]->pieces.size() < kLongLine)
        sizes.push_back(height / kCapitalHeight);
    }
    std::vector<double> tried{page.lattices[line].text_size};
    for (const double size : sizes) {
      const auto alike = [&](double other) { return std::abs(std::log(size / other)) < kSizeSlack; };
      if (size < std::max(5.0, kLeastSize * layout.text_size) || std::ranges::any_of(tried, alike)) continue;
      tried.push_back(size);
      resized.push_back(
          CutLine(layout.components, LineOf(lines[line]->pieces, lines[line]->slope, size), size, typical_ink));
      owners.push_back(line);
    }
  }
  std::vector<std::vector<Result>> matches = MatchAll(resized, match);
  for (std::size_t at = 0; at < resized.size(); ++at) {
    const std::size_t line = owners[at];
    Path path = search(resized[at], matches[at], line);
    if (path.distance >= kClearGain * page.paths[line].distance) continue;
    page.lattices[line] = std::move(resized[at]);
    page.matches[line] = std::move(matches[at]);
    page.paths[line] = std::move(path);
  }

  // The lines with doubtful characters are read again, in the light of the sure ones.
  const auto is_sure = [](const Step& step) { return step.share > kSureShare; };
  std::map<const Letter*, std::vector<Record>> records;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (const Step& step : page.paths[line].steps) {
      if (is_sure(step) && IsLetter(step.letter->first_kind))
        records[step.letter].push_back(page.lattices[line].records[step.candidate]);
    }
  }
  SureShapes sure;
  for (const auto& [letter, all] : records) {
    for (const Record& record : Thinned(all, kMostSureShapes)) sure[letter].emplace_back(record);
  }
  for (std::size_t line = 0; line < lines.size() && !typeface.Spellings().empty(); ++line) {
    if (!std::ranges::all_of(page.paths[line].steps, is_sure))
      page.paths[line] = ImprovePath(std::move(page.paths[line]), page.lattices[line], page.matches[line], typeface,
                                     sure, beginning(line), spelling);
  }
  return page;
}

}  // namespace glyphd::reader
