#include "ocr/recognise/page_reader.h"

#include <algorithm>
#include <cmath>

#include "ocr/page/parts.h"
#include "ocr/recognise/junk.h"
#include "ocr/recognise/line_ends.h"
#include "ocr/recognise/region_types.h"

namespace glyphd::reader {
namespace {

constexpr float kHopelessDistance = 18;

struct SearchedPage {
  Layout layout;
  PageSearch search;
};

// Layout can only guess which way up a page is. Matching knows.
SearchedPage SearchUpright(const Scan& scan, const Typeface& typeface, const MatchRecords& match) {
  const auto search = [&](Layout layout) {
    PageSearch found = SearchPage(layout, CutLines(layout), typeface, match);
    return SearchedPage{std::move(layout), std::move(found)};
  };
  SearchedPage page = search(LayOut(scan));
  if (page.search.Distance() < kHopelessDistance || !scan.layout.empty()) return page;
  SearchedPage turned = search(LayOut(scan, (page.layout.frame.quarter_turns + 2) % 4));
  return std::move(!turned.search.paths.empty() && turned.search.Distance() < 0.8F * page.search.Distance() ? turned
                                                                                                            : page);
}

Picture CropOf(const Components& components, const Lattice& lattice, const Candidate& candidate) {
  std::vector<int> own;
  for (int at = candidate.first; at < candidate.end; ++at) {
    if (at != candidate.omitted) own.push_back(lattice.slices[at].component);
  }
  return ShrinkToCrop(components.Paint(own, candidate.box));
}

Character CharacterOf(const SearchedPage& page, std::size_t line, const Step& step, const Typeface& typeface) {
  const Lattice& lattice = page.search.lattices[line];
  Character character;
  character.box = page.layout.frame.ToScan(lattice.candidates[step.candidate].box);
  character.record = lattice.records[step.candidate];
  for (int rank = 0; rank < static_cast<int>(kMatchesEach); ++rank) {
    const Result& result = page.search.matches[line][step.candidate * kMatchesEach + rank];
    const Typeface::Entry* entry = typeface.Find(result.id);
    if (entry == nullptr) break;
    (rank == step.rank ? character : character.rivals.emplace_back()) =
        Match{result.id, typeface.LetterOf(*entry).label, result.score};
  }
  character.confidence = Confidence(step.share, character.score);
  return character;
}

void Transcribe(const SearchedPage& searched, const Typeface& typeface, bool crops, Page& page) {
  const Layout& layout = searched.layout;
  std::size_t number = 0;
  for (const LayoutRegion& laid_out : layout.regions) {
    Region region = EmptyRegionOf(laid_out);
    for (const LayoutLine& laid_out_line : laid_out.lines) {
      const Lattice& lattice = searched.search.lattices[number];
      Line line{.text_size = layout.frame.HeightOnScan(lattice.text_size)};
      std::optional<Box> read;  // Without the junk
      for (const Step& step : searched.search.paths[number].steps) {
        read = read.value_or(lattice.candidates[step.candidate].box).Union(lattice.candidates[step.candidate].box);
        if (line.words.empty() || step.after_space) line.words.emplace_back();
        Character& character = line.words.back().characters.emplace_back(CharacterOf(searched, number, step, typeface));
        if (crops) character.crop = CropOf(layout.components, lattice, lattice.candidates[step.candidate]);
      }
      const std::vector<Path>& paths = searched.search.paths;
      const Path& path = paths[number++];
      if (!read) continue;
      line.baseline = BaselineOf({*read, laid_out_line.baseline}, lattice.text_size, layout.frame);
      KeepGiven(laid_out_line, line);
      const auto next = std::find_if(paths.begin() + static_cast<std::ptrdiff_t>(number), paths.end(),
                                     [](const Path& each) { return !each.steps.empty(); });
      if (next != paths.end()) line.end = EndBetween(path.steps, next->steps, typeface);
      region.lines.push_back(std::move(line));
    }
    if (!region.lines.empty()) page.regions.push_back(std::move(region));
  }
  SumUp(page);
}

}  // namespace

Page ReadByMatching(const Scan& scan, const Typeface& typeface, const MatchRecords& match, bool crops) {
  SearchedPage searched = SearchUpright(scan, typeface, match);
  Page page = EmptyPageOf(searched.layout);
  const Junk junk = scan.layout.empty() ? TakeOutJunk(searched.layout, searched.search) : Junk();
  page.set_aside.specks += junk.characters;
  if (junk.amid_text) {
    page.warnings.push_back({Notice::Kind::kLeftOut,
                             "left out ink that is like no text in the library: if it is text, type it in the proof",
                             searched.layout.frame.ToScan(*junk.amid_text)});
  }
  Transcribe(searched, typeface, crops, page);
  FindRegionTypes(page);
  return page;
}

Page EmptyPageOf(const Layout& layout) {
  return {.width = layout.frame.scan_width,
          .height = layout.frame.scan_height,
          .quarter_turns = layout.frame.quarter_turns,
          .set_aside = layout.set_aside,
          .warnings = layout.warnings};
}

Region EmptyRegionOf(const LayoutRegion& region) {
  if (region.given == nullptr) return {.type = region.type};
  return {.type = region.type, .id = region.given->id, .outline = region.given->outline};
}

void KeepGiven(const LayoutLine& laid_out, Line& line) {
  if (laid_out.given == nullptr) return;
  line.id = laid_out.given->id;
  line.outline = laid_out.given->outline;
  if (laid_out.given->baseline.size() >= 2) line.baseline = laid_out.given->baseline;
}

std::vector<Point> BaselineOf(const LayoutLine& line, double text_size, const PageFrame& frame) {
  const int steps = std::max(1, static_cast<int>(line.box.Width() / (15 * text_size)));
  std::vector<Point> points;
  for (int step = 0; step <= steps; ++step) {
    const double x = line.box.left + static_cast<double>(line.box.Width()) * step / steps;
    const PagePoint point = frame.ToScan(PagePoint{x, line.baseline.At(x).value_or(line.box.bottom)});
    points.push_back({std::clamp(static_cast<int>(std::lround(point.x)), 0, frame.scan_width),
                      std::clamp(static_cast<int>(std::lround(point.y)), 0, frame.scan_height)});
  }
  return points;
}

// A logistic curve, which `./run bench confidence` fits to the characters of several books.
float Confidence(float share, unsigned score) {
  constexpr float kOdds = 3.08F;
  constexpr float kOddsByShare = 0.49F;
  constexpr float kOddsByDistance = -0.16F;
  const float doubt = std::clamp(1 - share, 0.001F, 0.999F);
  const float odds =
      kOdds + kOddsByShare * std::log((1 - doubt) / doubt) + kOddsByDistance * std::sqrt(static_cast<float>(score));
  return 1 / (1 + std::exp(-odds));
}

}  // namespace glyphd::reader
