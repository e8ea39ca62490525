#include "ocr/recognise/plain_cuts.h"

#include <cmath>
#include <map>

#include "ocr/base/refuse.h"
#include "ocr/layout/sorting.h"
#include "ocr/recognise/joining.h"
#include "ocr/recognise/mending.h"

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

void EncodeLines(const Components& components, const PageFrame& frame, std::vector<GlyphLine>& lines, double text_size,
                 bool crops, Chunk& chunk) {
  const double word_gap = LeastWordGap(lines, text_size);
  const int height = frame.scan_height;
  chunk.encoded = true;
  chunk.page_width = frame.scan_width;
  chunk.page_height = height;
  chunk.quarter_turns = frame.quarter_turns;
  for (GlyphLine& line : lines) {
    const std::vector<PageGlyph>& glyphs = line.glyphs;
    for (std::size_t at = 0; at < glyphs.size(); ++at) {
      const Box& box = glyphs[at].box;
      chunk.records.push_back(line.RecordAt(at, components, text_size));
      if (crops) chunk.crops.push_back(ShrinkToCrop(Paint(components, glyphs[at])));
      Break before = Break::kLine;
      if (at > 0) before = -box.OverlapX(glyphs[at - 1].box) >= word_gap ? Break::kWord : Break::kNone;
      const Box place = frame.ToScan(box);
      chunk.places.push_back({{place.left, height - place.bottom, place.right, height - place.top}, before});
    }
  }
}

void WarnOfOversize(const std::vector<Box>& boxes, const PageFrame& frame, Chunk& chunk) {
  chunk.set_aside.oversize += boxes.size();
  if (!boxes.empty()) chunk.warnings.push_back(OversizeWarning(boxes, frame).text);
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

Chunk CutIntoGlyphs(const Layout& layout, bool crops) {
  const double text_size = layout.text_size;
  Chunk chunk{.set_aside = layout.set_aside, .warnings = TextsOf(layout.warnings)};
  std::vector<Box> oversize;
  std::vector<GlyphLine> lines;
  for (const LayoutRegion& region : layout.regions) {
    for (const LayoutLine& found : region.lines) {
      GlyphLine& line = lines.emplace_back(GlyphLine{found.baseline});
      for (PageGlyph& glyph : JoinPieces(found.pieces, line.baseline, text_size)) {
        if (!glyph.FitsEncoder()) {
          oversize.push_back(glyph.box);
        } else if (std::max(glyph.box.Width(), glyph.box.Height()) < 0.17 * text_size) {
          ++chunk.set_aside.specks;
        } else {
          line.glyphs.push_back(std::move(glyph));
        }
      }
    }
  }
  MendBrokenLetters(layout.components, text_size, lines);
  WarnOfOversize(oversize, layout.frame, chunk);
  EncodeLines(layout.components, layout.frame, lines, text_size, crops, chunk);
  return chunk;
}

Chunk CutAtBoxes(const Scan& scan, std::span<const LabelledBox> boxes, bool crops) {
  const Components components(*scan.ink);
  const Box& page = components.Page();
  const double text_size = TextSize(components);
  Chunk chunk{.digest = components.Digest(), .warnings = TextsOf(scan.warnings)};
  std::vector<Piece> pieces;
  std::vector<Box> oversize;
  std::vector<PageBox> given;
  std::vector<std::vector<int>> inks;
  std::vector<std::size_t> blank_lines;
  std::vector<std::size_t> after_spaces;
  for (const auto& [label, box, number, line_number, whole_line] : boxes) {
    if (label == " ") {
      after_spaces.push_back(given.size());
      continue;
    }
    const Box within{std::max(box.left, 0), std::max(page.bottom - box.top, 0), std::min(box.right, page.right),
                     std::min(page.bottom - box.bottom, page.bottom)};
    if (within.Width() < 0 || within.Height() < 0) {
      RefuseInput("line {} of its .box file lies off the page of {} x {} pixels: was the image scaled or cropped?",
                  line_number, page.Width(), page.Height());
    }
    if (!PageGlyph{within}.FitsEncoder()) {
      oversize.push_back(within);
      continue;
    }
    pieces.push_back({within, 0});
    given.push_back(box);
    if (inks.emplace_back(ComponentsOfBox(components, within)).empty() && !label.empty()) {
      blank_lines.push_back(line_number);
    }
    chunk.labels.push_back(label);
  }
  if (boxes.empty() && !components.All().empty()) {
    chunk.warnings.emplace_back("its .box file has no box for the page; --ignore-boxes finds the glyphs instead");
  }
  if (!blank_lines.empty()) {
    chunk.warnings.push_back(
        fmt::format("there is no ink in {} of its {} boxes, the first on line {}: was the image scaled or cropped?",
                    blank_lines.size(), boxes.size(), blank_lines.front()));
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
  const PageFrame frame{page.Width(), page.Height()};
  WarnOfOversize(oversize, frame, chunk);
  EncodeLines(components, frame, lines, text_size, crops, chunk);
  for (std::size_t at = 0; at < given.size(); ++at) chunk.places[at].box = given[at];
  for (const std::size_t at : after_spaces) {
    if (at < given.size()) chunk.places[at].before = std::max(chunk.places[at].before, Break::kWord);
  }
  return chunk;
}

}  // namespace glyphd::reader
