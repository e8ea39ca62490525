#include "ocr/recognise/plain_cuts.h"

#include <cmath>
#include <map>

#include "ocr/base/refuse.h"
#include "ocr/layout/text_size.h"
#include "ocr/page/parts.h"
#include "ocr/recognise/joining.h"
#include "ocr/recognise/mending.h"
#include "ocr/recognise/page_reader.h"

namespace glyphd::reader {
namespace {

template <typename Items>
std::vector<Box> BoxesOf(const Items& items) {
  std::vector<Box> boxes;
  boxes.reserve(items.size());
  for (const auto& item : items) boxes.push_back(item.box);
  return boxes;
}

// Spaces between words are the upper of the two heaps that a page's gaps fall into.
double LeastWordGap(const std::vector<GlyphLine>& lines, double text_size) {
  std::vector<double> gaps;
  for (const GlyphLine& line : lines) {
    for (std::size_t at = 1; at < line.glyphs.size(); ++at) {
      gaps.push_back(std::clamp<double>(-line.glyphs[at].box.OverlapX(line.glyphs[at - 1].box), 0, 1.5 * text_size));
    }
  }
  double cut = 0.5 * text_size;
  for (int round = 0; round < 8; ++round) {
    const auto wide = std::partition(gaps.begin(), gaps.end(), [&](double gap) { return gap < cut; });
    if (wide == gaps.begin() || wide == gaps.end()) break;
    const auto median = [](auto first, auto last) {
      std::nth_element(first, first + (last - first) / 2, last);
      return first[(last - first) / 2];
    };
    const double within = median(gaps.begin(), wide);
    cut = within + std::max(0.25 * text_size, 0.45 * (median(wide, gaps.end()) - within));
  }
  return cut;
}

// A line for each of `lines`, with no words where that has no glyphs. `spaced`, if not empty, says of each glyph in
// turn whether a space is known to come before it.
std::vector<Line> EncodeLines(const Components& components, const PageFrame& frame, std::vector<GlyphLine>& lines,
                              double text_size, bool crops, const std::vector<bool>& spaced = {}) {
  const double word_gap = LeastWordGap(lines, text_size);
  std::vector<Line> encoded;
  std::size_t number = 0;
  for (GlyphLine& cut : lines) {
    Line& line = encoded.emplace_back(Line{.text_size = frame.HeightOnScan(text_size)});
    const std::vector<PageGlyph>& glyphs = cut.glyphs;
    if (!glyphs.empty()) line.baseline = BaselineOf({BoxAround(glyphs), cut.baseline}, text_size, frame);
    for (std::size_t at = 0; at < glyphs.size(); ++at, ++number) {
      const Box& box = glyphs[at].box;
      if (at == 0 || -box.OverlapX(glyphs[at - 1].box) >= word_gap || (!spaced.empty() && spaced[number])) {
        line.words.emplace_back();
      }
      Character& character = line.words.back().characters.emplace_back();
      character.box = frame.ToScan(box);
      character.record = cut.RecordAt(at, components, text_size);
      if (crops) character.crop = ShrinkToCrop(components.Paint(glyphs[at].components, box));
    }
  }
  return encoded;
}

void WarnOfOversize(const std::vector<Box>& boxes, const PageFrame& frame, Page& page) {
  page.set_aside.oversize += boxes.size();
  if (!boxes.empty()) page.warnings.push_back(OversizeWarning(boxes, frame));
}

// The components in a box, less the corners that its neighbours push into it.
std::vector<int> ComponentsOfBox(const Components& components, const Box& box) {
  std::map<int, std::int64_t> inside;
  std::int64_t total = 0;
  for (int y = box.top; y < box.bottom; ++y) {
    for (const InkRun& run : components.Runs(y, box.left, box.right)) {
      const int length = std::min(run.right, box.right) - std::max(run.left, box.left);
      inside[run.component] += length;
      total += length;
    }
  }
  std::vector<int> own;
  for (const auto& [component, ink] : inside) {
    if (2 * ink > components.All()[component].ink || 3 * ink > total) own.push_back(component);
  }
  return own;
}

bool StartsNewLine(const Box& previous, const Box& box, double text_size) {
  return box.right < previous.left - 3 * text_size || -box.OverlapY(previous) > 1.2 * text_size ||
         (box.right < previous.left && box.top > previous.CentreY() && box.Height() >= kLeastBodyHeight * text_size);
}

}  // namespace

Page CutPlainly(const Layout& layout, bool crops) {
  const double text_size = layout.text_size;
  Page page = EmptyPageOf(layout);
  page.cuts = Cuts::kPlain;
  std::vector<Box> oversize;
  std::vector<GlyphLine> lines;
  for (const LayoutRegion& region : layout.regions) {
    for (const LayoutLine& found : region.lines) {
      GlyphLine& line = lines.emplace_back(GlyphLine{found.baseline});
      for (PageGlyph& glyph : JoinPieces(found.pieces, line.baseline, text_size)) {
        if (!glyph.FitsEncoder()) {
          oversize.push_back(glyph.box);
        } else if (std::max(glyph.box.Width(), glyph.box.Height()) < 0.17 * text_size) {
          ++page.set_aside.specks;
        } else {
          line.glyphs.push_back(std::move(glyph));
        }
      }
    }
  }
  MendBrokenLetters(layout.components, text_size, lines);
  WarnOfOversize(oversize, layout.frame, page);
  std::vector<Line> encoded = EncodeLines(layout.components, layout.frame, lines, text_size, crops);
  auto next = std::move_iterator(encoded.begin());
  for (const LayoutRegion& region : layout.regions) {
    page.regions.push_back(EmptyRegionOf(region));
    for (const LayoutLine& found : region.lines) KeepGiven(found, page.regions.back().lines.emplace_back(*next++));
  }
  SumUp(page);
  return page;
}

Page CutAtBoxes(const Scan& scan, std::span<const LabelledBox> boxes, bool crops) {
  const Components components(*scan.ink);
  const double text_size = TextSize(components);
  const int times = scan.enlargement;
  Page page{
      .width = scan.Extent().right, .height = scan.Extent().bottom, .cuts = Cuts::kBoxes, .warnings = scan.warnings};
  std::vector<Piece> pieces;
  std::vector<Box> oversize;
  std::vector<std::string_view> labels;
  std::vector<std::vector<int>> inks;
  std::vector<std::size_t> blank_lines;
  std::vector<bool> spaced(boxes.size());
  for (const auto& [label, box, number, line_number, whole_line] : boxes) {
    if (label == " ") {
      spaced[pieces.size()] = true;
      continue;
    }
    const Box within{times * std::max(box.left, 0), times * std::max(page.height - box.top, 0),
                     times * std::min(box.right, page.width), times * std::min(page.height - box.bottom, page.height)};
    if (within.Width() < 0 || within.Height() < 0) {
      RefuseInput("line {} of its .box file lies off the page of {} x {} pixels: was the image scaled or cropped?",
                  line_number, page.width, page.height);
    }
    if (!PageGlyph{within}.FitsEncoder()) {
      oversize.push_back(within);
      continue;
    }
    pieces.push_back({within, 0});
    if (inks.emplace_back(ComponentsOfBox(components, within)).empty() && !label.empty()) {
      blank_lines.push_back(line_number);
    }
    labels.push_back(label);
  }
  const auto warn = [&](std::string text) { page.warnings.push_back({Notice::Kind::kTranscription, std::move(text)}); };
  if (boxes.empty() && !components.All().empty()) {
    warn("its .box file has no box for the page; --ignore-boxes finds the glyphs instead");
  }
  if (!blank_lines.empty()) {
    const std::string blank =
        fmt::format("there is no ink in {} of its {} boxes, the first on line {}: was the image scaled or cropped?",
                    blank_lines.size(), boxes.size(), blank_lines.front());
    if (blank_lines.size() >= 5 && 10 * blank_lines.size() > boxes.size()) RefuseInput("{}", blank);
    warn(blank);
  }

  const double slope = FindSlope(pieces, text_size);
  std::vector<GlyphLine> lines;
  for (std::size_t first = 0, end = 0; first < pieces.size(); first = end) {
    std::vector<PageGlyph> glyphs;
    do {
      glyphs.push_back({pieces[end].box, std::move(inks[end])});
      ++end;
    } while (end < pieces.size() && !StartsNewLine(pieces[end - 1].box, pieces[end].box, text_size));
    lines.push_back({Baseline(BoxesOf(glyphs), slope, text_size), std::move(glyphs)});
  }
  const PageFrame frame{page.width, page.height, 1.0 * times, 1.0 * times};
  WarnOfOversize(oversize, frame, page);
  std::vector<Line> encoded = EncodeLines(components, frame, lines, text_size, crops, spaced);
  // A region goes on for as long as each line lies below the one before, and shares some of its width.
  Box previous;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const Box box = BoxAround(lines[at].glyphs);
    if (at == 0 || box.top < previous.top || box.OverlapX(previous) <= 0) page.regions.emplace_back();
    page.regions.back().lines.push_back(std::move(encoded[at]));
    previous = box;
  }
  for (auto label = labels.begin(); Character * character : CharactersOf(page)) character->expected = *label++;
  SumUp(page);
  return page;
}

}  // namespace glyphd::reader
