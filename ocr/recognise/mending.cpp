#include "ocr/recognise/mending.h"

#include <cmath>
#include <limits>
#include <optional>

#include "ocr/recognise/common_shapes.h"

namespace glyphd::reader {
namespace {

// The first and last pixel of ink in a row. Those of an empty row are far from anything.
struct RowEnds {
  int first = 1 << 29;
  int last = -(1 << 29);
};
using Outline = std::vector<RowEnds>;  // For each row of a glyph's box

Outline OutlineOf(const Components& components, const PageGlyph& glyph) {
  Outline outline(glyph.box.Height());
  for (const int component : glyph.components) {
    for (const InkRun& run : components.RunsOf(component, glyph.box.top, glyph.box.bottom)) {
      auto& [first, last] = outline[run.y - glyph.box.top];
      first = std::min(first, run.left);
      last = std::max(last, run.right - 1);
    }
  }
  return outline;
}

class Mender {
 public:
  Mender(const Components& components, double text_size, const std::vector<GlyphLine>& lines)
      : components_(components), size_(text_size) {
    std::vector<int> widths;
    std::vector<double> within_words;
    for (const GlyphLine& line : lines) {
      for (const PageGlyph& glyph : line.glyphs) widths.push_back(glyph.box.Width());
      std::vector<double>& gaps = gaps_.emplace_back();
      Outline previous;
      for (std::size_t at = 0; at < line.glyphs.size(); ++at) {
        Outline outline = OutlineOf(components, line.glyphs[at]);
        if (at > 0) gaps.push_back(Gap(previous, line.glyphs[at - 1].box.top, outline, line.glyphs[at].box.top));
        if (at > 0 && gaps.back() < kWideGap * size_) within_words.push_back(gaps.back());
        previous = std::move(outline);
      }
    }
    if (within_words.empty()) return;
    std::ranges::sort(within_words);
    usual_gap_ = std::min(within_words[within_words.size() / 2], 0.35 * size_);
    std::ranges::sort(widths);
    letter_width_ = widths[widths.size() * 3 / 4];
  }

  // Before Mend, and again to take account of what it mended.
  void TakeCensus(std::vector<GlyphLine>& lines) {
    constexpr std::size_t kSample = 1500;
    std::size_t count = 0;
    for (const GlyphLine& line : lines) count += line.glyphs.size();
    std::vector<Record> sample;
    std::size_t seen = 0;
    for (GlyphLine& line : lines) {
      for (std::size_t at = 0; at < line.glyphs.size(); ++at) {
        if (seen++ % (1 + count / kSample) == 0) sample.push_back(line.RecordAt(at, components_, size_));
      }
    }
    if (!sample.empty()) census_.emplace(sample);
  }

  // Tries the line's narrowest gaps first. Returns how many it closed.
  std::size_t Mend(std::size_t number, GlyphLine& line, bool worn) {
    std::vector<double>& gaps = gaps_[number];
    std::vector<double> untried = gaps;
    const std::size_t before = gaps.size();
    while (!untried.empty()) {
      const auto at = std::ranges::min_element(untried) - untried.begin();
      if (untried[at] >= kNarrowGap * usual_gap_) break;
      if (!AreOneLetter(line, at, gaps[at] / usual_gap_, worn)) {
        untried[at] = std::numeric_limits<double>::infinity();
        continue;
      }
      line.Join(at);
      gaps.erase(gaps.begin() + at);
      untried.erase(untried.begin() + at);
      if (at > 0) untried[at - 1] = gaps[at - 1];
      if (at < std::ssize(gaps)) untried[at] = gaps[at];
    }
    return before - gaps.size();
  }

 private:
  static constexpr double kWideGap = 0.6;     // In text sizes
  static constexpr double kNarrowGap = 0.85;  // In usual gaps

  // The least distance between the ink of two neighbours, up to kWideGap.
  [[nodiscard]] double Gap(const Outline& left, int left_top, const Outline& right, int right_top) const {
    const auto reach = static_cast<int>(std::ceil(kWideGap * size_));
    std::int64_t least = reach * reach;
    for (std::int64_t rise = 0; rise * rise < least; rise = rise > 0 ? -rise : 1 - rise) {
      const std::int64_t shift = left_top + rise - right_top;
      const std::int64_t end = std::min(std::ssize(left), std::ssize(right) - shift);
      int nearest = reach;
      for (std::int64_t row = std::max<std::int64_t>(-shift, 0); row < end; ++row) {
        nearest = std::min(nearest, right[row + shift].first - left[row].last);
      }
      const std::int64_t across = std::max(nearest, 0);
      least = std::min(least, across * across + rise * rise);
    }
    return std::sqrt(least);
  }

  // `gap` is in usual gaps.
  [[nodiscard]] bool AreOneLetter(GlyphLine& line, std::size_t at, double gap, bool worn) const {
    const PageGlyph both = line.glyphs[at].With(line.glyphs[at + 1]);
    if (both.box.Width() > 2.5 * size_ || !both.FitsEncoder()) return false;
    const double width = both.box.Width() / letter_width_;
    if (worn && ((gap < 0.7 && width <= 1) || (gap < 0.45 && width <= 1.7))) return true;
    // Two letters also touch here and there, but then their joint shape is far rarer than either's own.
    const int whole = census_->CountAlike(EncodeOnPage(components_, both, nullptr, line.baseline, size_));
    const auto is_rare = [&](std::size_t part) {
      return census_->CountAlike(line.RecordAt(part, components_, size_), 4 * whole + 1) <= 4 * whole;
    };
    return whole > 0 && (is_rare(at) || is_rare(at + 1));
  }

  const Components& components_;
  double size_;
  double usual_gap_ = 0;
  double letter_width_ = 0;                // Three quarters of the glyphs are no wider
  std::vector<std::vector<double>> gaps_;  // By line: after each glyph but the last
  std::optional<ShapeCensus> census_;
};

}  // namespace

void MendBrokenLetters(const Components& components, double text_size, std::vector<GlyphLine>& lines) {
  Mender mender(components, text_size, lines);
  mender.TakeCensus(lines);
  std::size_t mended = 0;
  std::size_t glyphs = 0;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    mended += mender.Mend(number, lines[number], false);
    glyphs += lines[number].glyphs.size();
  }
  // Where many letters were broken, close pieces are likely one more, even with no whole one on the page.
  if (50 * mended < glyphs) return;
  mender.TakeCensus(lines);
  for (std::size_t number = 0; number < lines.size(); ++number) mender.Mend(number, lines[number], true);
}

}  // namespace glyphd::reader
