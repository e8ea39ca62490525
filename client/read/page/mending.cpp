#include "client/read/page/mending.h"

#include <cmath>
#include <limits>
#include <optional>

#include "client/read/page/shapes.h"

namespace glyphd {
namespace {

// In each row of a glyph's box, its first and last pixel of ink.
using Outline = std::vector<std::optional<std::pair<int, int>>>;

Outline OutlineOf(const Components& components, const PageGlyph& glyph) {
  Outline outline(glyph.box.Height());
  for (int y = glyph.box.top; y < glyph.box.bottom; ++y) {
    auto& row = outline[y - glyph.box.top];
    for (const InkRun& run : components.Runs(y, glyph.box.left, glyph.box.right)) {
      if (std::ranges::binary_search(glyph.components, run.component))
        row = {row ? row->first : run.left, run.right - 1};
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
  void TakeCensus(const std::vector<GlyphLine>& lines) {
    constexpr std::size_t kSample = 1500;
    std::size_t count = 0;
    for (const GlyphLine& line : lines) count += line.glyphs.size();
    std::vector<Record> sample;
    std::size_t seen = 0;
    for (const GlyphLine& line : lines) {
      for (const PageGlyph& glyph : line.glyphs) {
        if (seen++ % (1 + count / kSample) == 0) sample.push_back(Shape(glyph, line));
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
      if (!AreOneLetter(line.glyphs[at], line.glyphs[at + 1], line, gaps[at] / usual_gap_, worn)) {
        untried[at] = std::numeric_limits<double>::infinity();
        continue;
      }
      line.glyphs[at] = line.glyphs[at].With(line.glyphs[at + 1]);
      line.glyphs.erase(line.glyphs.begin() + at + 1);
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

  [[nodiscard]] Record Shape(const PageGlyph& glyph, const GlyphLine& line) const {
    return EncodeOnPage(Paint(components_, glyph), glyph.box, nullptr, line.baseline, size_);
  }

  // The least distance between the ink of two neighbours, up to kWideGap.
  [[nodiscard]] double Gap(const Outline& left, int left_top, const Outline& right, int right_top) const {
    const auto reach = static_cast<int>(std::ceil(kWideGap * size_));
    std::int64_t least = reach * reach;
    for (std::int64_t rise = 0; rise * rise < least; rise = rise > 0 ? -rise : 1 - rise) {
      for (std::int64_t row = 0; row < std::ssize(left); ++row) {
        const std::int64_t other = row + left_top + rise - right_top;
        if (other < 0 || other >= std::ssize(right) || !left[row] || !right[other]) continue;
        const std::int64_t across = std::max(right[other]->first - left[row]->second, 0);
        least = std::min(least, across * across + rise * rise);
      }
    }
    return std::sqrt(least);
  }

  // `gap` is in usual gaps.
  [[nodiscard]] bool AreOneLetter(const PageGlyph& left, const PageGlyph& right, const GlyphLine& line, double gap,
                                  bool worn) const {
    const PageGlyph both = left.With(right);
    if (both.box.Width() > 2.5 * size_ || !both.FitsEncoder()) return false;
    const double width = both.box.Width() / letter_width_;
    if (worn && ((gap < 0.7 && width <= 1) || (gap < 0.45 && width <= 1.7))) return true;
    // Two letters also touch here and there, but then their joint shape is far rarer than either's own.
    const int whole = census_->CountAlike(Shape(both, line));
    const auto is_rare = [&](const PageGlyph& part) { return census_->CountAlike(Shape(part, line)) <= 4 * whole; };
    return whole > 0 && (is_rare(left) || is_rare(right));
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

}  // namespace glyphd
