#include "ocr/recognise/region_types.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "ocr/base/unicode.h"
#include "ocr/page/geometry.h"
#include "ocr/page/parts.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// In the body's text sizes.
constexpr double kLeastHeadingSize = 1.15;
constexpr double kMostFootnoteSize = 0.92;
constexpr double kLeastIndent = 0.8;
constexpr double kLeastCellGap = 2.5;
constexpr double kApart = 1.3;  // In usual steps from line to line
constexpr std::size_t kFewestRows = 3;
constexpr std::size_t kLongestNumber = 7;

// Digits or a Roman numeral, perhaps between dashes or brackets.
bool IsNumber(const std::string& text) {
  std::u32string characters = Composed(text);
  std::erase_if(characters,
                [](char32_t each) { return !IsLetter(KindOf(each)) && KindOf(each) != CharacterKind::kDigit; });
  const auto all_of = [&](std::u32string_view kind) {
    return characters.find_first_not_of(kind) == std::u32string::npos;
  };
  return !characters.empty() && characters.size() <= kLongestNumber &&
         (all_of(U"0123456789") || all_of(U"ivxlcj") || all_of(U"IVXLC"));
}

bool IsInCapitals(const Line& line) {
  const std::u32string text = Composed(line.Text());
  return std::ranges::count(text, CharacterKind::kUpper, KindOf) >
         2 + 4 * std::ranges::count(text, CharacterKind::kLower, KindOf);
}

// The lines of one region of the upright page.
class Column {
 public:
  Column(const Region& region, const Box& text, double text_size)
      : lines_(region.lines), text_(text), size_(text_size) {
    std::vector<int> lefts;
    std::vector<int> rights;
    std::vector<double> steps;
    for (std::size_t at = 0; at < lines_.size(); ++at) {
      lefts.push_back(lines_[at].box.left);
      rights.push_back(lines_[at].box.right);
      if (at > 0) steps.push_back(StepTo(at));
    }
    left_ = Quantile(lefts, 0.25);
    right_ = Quantile(rights, 0.75);
    step_ = Quantile(steps, 0.4);
  }

  [[nodiscard]] std::vector<RegionType> Types() const {
    std::vector<RegionType> types;
    types.reserve(lines_.size());
    for (std::size_t at = 0; at < lines_.size(); ++at) types.push_back(TypeByItself(at));
    for (std::size_t first = 0, end = 0; first < lines_.size(); first = end + 1) {
      for (end = first; end < lines_.size() && HasCells(lines_[end]);) ++end;
      if (end - first >= kFewestRows) std::fill_n(&types[first], end - first, RegionType::kTable);
    }
    // Footnotes are small to the foot of the column, but for a page number, signature or catchword.
    std::size_t end = lines_.size();
    if (end > 1 && lines_[end - 1].text_size > kMostFootnoteSize * size_ &&
        lines_[end - 1].box.left > left_ + 4 * size_)
      --end;
    std::size_t first = end;
    for (std::size_t at = end; at > 1 && types[at - 1] == RegionType::kBody; --at) {
      if (lines_[at - 1].text_size < kMostFootnoteSize * size_) {
        first = at - 1;
      } else if (first > at) {
        break;  // The size of one line may be misjudged
      }
    }
    if (first < end && StepTo(first) > step_) std::fill_n(&types[first], end - first, RegionType::kFootnote);
    return types;
  }

  // It stands apart from the line before, or is indented from its neighbours.
  [[nodiscard]] bool StartsParagraph(std::size_t at) const {
    if (at == 0 || StepTo(at) > kApart * step_) return true;
    const auto indented_from = [&](std::size_t other) {
      return lines_[at].box.left - lines_[other].box.left > kLeastIndent * size_;
    };
    const bool after_short_line = lines_[at - 1].box.right < right_ - 2 * size_;
    if (after_short_line && lines_[at].box.left > left_ + kLeastIndent * size_) return true;
    return indented_from(at - 1) && at + 1 < lines_.size() && indented_from(at + 1);
  }

 private:
  [[nodiscard]] double StepTo(std::size_t at) const {
    const double x = lines_[at].box.CentreX();
    return BaselineAt(lines_[at], x) - BaselineAt(lines_[at - 1], x);
  }

  // Words that stand far apart, or have leaders between them.
  [[nodiscard]] bool HasCells(const Line& line) const {
    const auto apart = [&](const Word& one, const Word& next) {
      return next.box.left - one.box.right > kLeastCellGap * size_;
    };
    return std::ranges::adjacent_find(line.words, apart) != line.words.end() ||
           line.Text().find(". . . .") != std::string::npos || line.Text().find("....") != std::string::npos;
  }

  [[nodiscard]] RegionType TypeByItself(std::size_t at) const {
    const Line& line = lines_[at];
    const bool at_top = at == 0 && line.box.top < text_.top + 2 * size_;
    const bool at_foot = at + 1 == lines_.size() && line.box.bottom > text_.bottom - 2 * size_;
    if ((at_top || at_foot) && IsNumber(line.Text())) return RegionType::kPageNumber;
    const int before = line.box.left - left_;
    const int after = right_ - line.box.right;
    const bool centred = std::min(before, after) > 2 * size_ && std::abs(before - after) < 4 * size_;
    const bool large = line.text_size > kLeastHeadingSize * size_;
    const bool numbered = HasCells(line) && (IsNumber(line.words.front().Text()) || IsNumber(line.words.back().Text()));
    if (at_top && lines_.size() > 1 && !HasCells(lines_[1]) && (numbered || (centred && !large)))
      return RegionType::kRunningHead;
    const bool apart = at == 0 || StepTo(at) > kApart * step_;
    return !at_foot && (large || (IsInCapitals(line) && (centred || apart)) || (centred && apart))
               ? RegionType::kHeading
               : RegionType::kBody;
  }

  std::span<const Line> lines_;
  Box text_;  // Around all the body
  double size_;
  int left_ = 0;
  int right_ = 0;
  double step_ = 0;
};

}  // namespace

void FindRegionTypes(Page& page) {
  const Page upright = Upright(page);
  std::vector<float> sizes;
  std::optional<Box> text;
  for (const Region& region : upright.regions) {
    if (region.type == RegionType::kMarginalNote) continue;
    text = text.value_or(region.box).Union(region.box);
    for (const Line& line : region.lines) sizes.insert(sizes.end(), line.words.size(), line.text_size);
  }
  std::vector<Region> regions;
  for (std::size_t number = 0; number < page.regions.size(); ++number) {
    Region& region = page.regions[number];
    const Column column(upright.regions[number], text.value_or(Box()), Quantile(sizes, 0.6));
    for (std::size_t at = 0; at < region.lines.size(); ++at)
      region.lines[at].starts_paragraph = column.StartsParagraph(at);
    if (region.type != RegionType::kBody || !region.outline.empty() || !region.id.empty()) {
      regions.push_back(std::move(region));
      continue;
    }
    const std::vector<RegionType> types = column.Types();
    for (std::size_t at = 0; at < types.size(); ++at) {
      const bool starts = at == 0 || types[at] != types[at - 1];
      if (starts) regions.push_back({.type = types[at]});
      Line& line = regions.back().lines.emplace_back(std::move(region.lines[at]));
      line.starts_paragraph =
          starts || (line.starts_paragraph && types[at] != RegionType::kTable && types[at] != RegionType::kHeading);
    }
  }
  // A word goes on only in text of its own kind.
  for (std::size_t at = 1; at < regions.size(); ++at) {
    if (regions[at].type != regions[at - 1].type) regions[at - 1].lines.back().end = LineEnd::kBreak;
  }
  page.regions = std::move(regions);
  SumUp(page);
}

}  // namespace glyphd::reader
