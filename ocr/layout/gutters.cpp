#include "ocr/layout/gutters.h"

#include <cmath>
#include <functional>

#include "ocr/layout/gutter_lines.h"

namespace glyphd::reader {
namespace {

// In text sizes, as are all measures here.
constexpr double kLeastColumnWidth = 12;
constexpr double kLeastGutterWidth = 0.7;
constexpr int kNowhere = 1 << 28;

int StripOf(int x, double step) { return static_cast<int>(std::floor(x / step)); }

// `cover` is how many letters reach into each upright strip of `step` pixels, from the strip `first`. Those with at
// most `stray` count as empty.
std::vector<Gutter> GapsIn(std::span<const int> cover, int first, double step, int stray, int least_strips) {
  constexpr int kLeastStrips = 2 * kLeastColumnWidth;
  std::vector<Gutter> gaps;
  int width = 0;
  auto remaining = std::ranges::count_if(cover, [&](int depth) { return depth > stray; });
  int previous = 0;
  for (int at = first; at - first < std::ssize(cover); ++at) {
    if (cover[at - first] <= stray) continue;
    if (width >= kLeastStrips && remaining >= kLeastStrips && at - previous > least_strips) {
      gaps.push_back({static_cast<int>((previous + 1) * step), static_cast<int>(at * step), -kNowhere, kNowhere});
      width = 0;
    }
    previous = at;
    ++width;
    --remaining;
  }
  return gaps;
}

// A stretch of an upright strip that holds no letter, and how many lines begin just to its right.
struct Opening {
  int x;
  int top;
  int bottom;
  int lines;
};

class GutterFinder {
 public:
  GutterFinder(std::span<const Box> letters, std::span<const Box> rules, double text_size)
      : letters_(letters), rules_(rules), size_(text_size), step_(std::max(1.0, text_size / 4)) {}

  [[nodiscard]] GutterSearch Find() const {
    constexpr std::size_t kMostTried = 60;
    std::vector<Opening> openings = Openings();
    std::ranges::stable_sort(openings, std::greater(),
                             [](const Opening& each) { return std::pair(each.lines, each.x); });
    openings.resize(std::min(openings.size(), kMostTried));
    GutterSearch search;
    for (const Opening& whole : openings) {
      if (whole.lines < 3 && LinesNeeded(Widened(whole)) > 4) continue;
      const Opening opening = BetweenCrossings(whole);
      if (opening.lines < 2) continue;
      const Gutter gutter = Widened(opening);
      const Verdict verdict = Judge(opening, gutter);
      if (verdict == Verdict::kSure) return {gutter};
      search.doubtful |= verdict == Verdict::kDoubtful;
    }
    return search;
  }

 private:
  enum class Verdict : std::uint8_t { kNone, kDoubtful, kSure };

  [[nodiscard]] Verdict Judge(const Opening& opening, const Gutter& gutter) const {
    constexpr int kEnoughEvidence = 8;
    if (2 * opening.lines < LinesWithin(gutter.right, gutter.right + 8 * size_, gutter)) return Verdict::kNone;
    const int on_left = LinesWithin(gutter.left - 8 * size_, gutter.left, gutter);
    const int lines = std::min(opening.lines, on_left);
    const int needed = LinesNeeded(gutter);
    if (lines < 2) return Verdict::kNone;
    if (!HasColumnsBeside(gutter, lines)) return IsRuled(gutter) ? Verdict::kDoubtful : Verdict::kNone;
    if (lines >= needed) return Verdict::kSure;
    // Fewer lines will do where chance is no likely cause: nothing ends the gutter, or it makes columns of one width.
    const bool open = gutter.top == -kNowhere && gutter.bottom == kNowhere;
    const bool last_column_is_short = open && needed <= 4 && on_left >= 4;
    const int evidence = open || DividesEvenly(gutter) ? LinesAt(opening).Evidence() : 0;
    if (evidence >= kEnoughEvidence || (last_column_is_short && evidence >= 4)) return Verdict::kSure;
    return lines >= 6 || (lines >= 3 && evidence >= (open ? 5 : 7)) ? Verdict::kDoubtful : Verdict::kNone;
  }

  [[nodiscard]] GutterLines LinesAt(const Opening& opening) const {
    const Gutter gutter = Widened(opening);
    const auto parts = [&](double from, double to) {
      std::vector<Box> letters;
      ForEachWithin(from, to, gutter, [&](const Box& letter) { letters.push_back(letter); });
      return LinePartsOf(std::move(letters), size_);
    };
    std::vector<Box> rules;
    std::ranges::copy_if(rules_, std::back_inserter(rules), [&](const Box& rule) {
      return rule.Height() > rule.Width() && rule.CentreX() > gutter.left - 2 * size_ &&
             rule.CentreX() < gutter.right + size_;
    });
    const double width = kLeastColumnWidth * size_;
    return {parts(gutter.left - width, opening.x), parts(opening.x, opening.x + width), rules, size_};
  }

  // The stretch of `whole` with most lines that no line runs across.
  [[nodiscard]] Opening BetweenCrossings(const Opening& whole) const {
    std::vector<Box> crossings = LinesAt(whole).Crossings();
    crossings.push_back({0, whole.bottom, 0, whole.bottom});
    Opening best{whole.x, 0, 0, 0};
    int top = whole.top;
    for (const Box& crossing : crossings) {
      const int lines = LinesWithin(whole.x, whole.x + size_, {0, 0, top, crossing.top});
      if (lines > best.lines) best = {whole.x, top, crossing.top, lines};
      top = crossing.bottom;
    }
    return best;
  }

  // Whether the text beside it is as wide on one side as on the other, or two or three times as wide.
  [[nodiscard]] bool DividesEvenly(const Gutter& gutter) const {
    int first = kNowhere;
    int last = -kNowhere;
    ForEachWithin(-kNowhere, kNowhere, gutter, [&](const Box& letter) {
      first = std::min(first, letter.left);
      last = std::max(last, letter.right);
    });
    const auto [narrow, wide] = std::minmax({gutter.right - first, last - gutter.left});
    const int columns = (wide + narrow / 2) / narrow;
    return columns <= 3 && std::abs(wide - columns * narrow) < 2 * size_;
  }

  [[nodiscard]] std::vector<Opening> Openings() const {
    // What blocks the strip that ends at each step. The spaces of a heading are as large as its letters.
    const int first = StripOf(letters_.front().left, step_) + static_cast<int>(kLeastColumnWidth * size_ / step_);
    const int end = StripOf(letters_.back().left, step_) - static_cast<int>((kLeastColumnWidth - 3) * size_ / step_);
    std::vector<std::vector<std::pair<int, int>>> blocks(std::max(end - first, 0));
    const auto block = [&](const Box& box) {
      const int reach =
          static_cast<int>(std::max(kLeastGutterWidth * size_, box.Height() > 2.1 * size_ ? 0.7 * box.Height() : 0));
      for (int at = std::max(StripOf(box.left, step_) + 1, first);
           at < std::min(StripOf(box.right + reach, step_) + 1, end); ++at) {
        blocks[at - first].emplace_back(box.top, box.bottom);
      }
    };
    std::ranges::for_each(letters_, block);
    for (const Box& rule : rules_) {
      if (rule.Width() > rule.Height())
        block({rule.left, static_cast<int>(rule.CentreY()), rule.right, static_cast<int>(rule.CentreY()) + 1});
    }
    std::vector<Opening> openings;
    for (int at = first; at < end; ++at) {
      auto& blocked = blocks[at - first];
      blocked.emplace_back(kNowhere, kNowhere);
      std::ranges::sort(blocked);
      int top = -kNowhere;
      for (const auto& [from, to] : blocked) {
        if (from - top > 4.5 * size_) {
          const auto x = static_cast<int>(at * step_);
          const int lines = LinesWithin(x, x + size_, {0, 0, top, from});
          if (lines >= 2) openings.push_back({x, top, from, lines});
        }
        top = std::max(top, to);
      }
    }
    return openings;
  }

  // Calls `visit` for the letters beside the gutter that begin between two places.
  template <typename Visitor>
  void ForEachWithin(double from, double to, const Gutter& gutter, Visitor visit) const {
    auto letter = std::ranges::lower_bound(letters_, from, {}, &Box::left);
    for (; letter != letters_.end() && letter->left < to; ++letter) {
      if (letter->CentreY() > gutter.top && letter->CentreY() < gutter.bottom) visit(*letter);
    }
  }

  [[nodiscard]] int LinesWithin(double from, double to, const Gutter& gutter) const {
    std::vector<double> levels;
    ForEachWithin(from, to, gutter, [&](const Box& letter) { levels.push_back(letter.CentreY()); });
    std::ranges::sort(levels);
    int lines = 0;
    double last = -kNowhere;
    for (const double level : levels) {
      if (level - last < 1.3 * size_) continue;
      last = level;
      ++lines;
    }
    return lines;
  }

  [[nodiscard]] Gutter Widened(const Opening& opening) const {
    Gutter gutter{-kNowhere, kNowhere, opening.top, opening.bottom};
    ForEachWithin(-kNowhere, opening.x, gutter, [&](const Box& letter) {
      if (letter.right < opening.x) gutter.left = std::max(gutter.left, letter.right);
    });
    ForEachWithin(opening.x, opening.x + size_, gutter,
                  [&](const Box& letter) { gutter.right = std::min(gutter.right, letter.left); });
    return gutter;
  }

  [[nodiscard]] bool IsRuled(const Gutter& gutter) const {
    return std::ranges::any_of(rules_, [&](const Box& rule) {
      return rule.CentreX() > gutter.left && rule.CentreX() < gutter.right &&
             rule.OverlapY({0, gutter.top, 0, gutter.bottom}) > 3.5 * size_;
    });
  }

  [[nodiscard]] int LinesNeeded(const Gutter& gutter) const {
    if (IsRuled(gutter)) return 2;
    const double width = (gutter.right - gutter.left) / size_;
    return width >= 4 ? 3 : width >= 2.5 ? 4 : width >= 1.7 ? 6 : 8;
  }

  // The cells of a table, and the words of lines that are all alike, soon meet another strip of paper. A few lines may
  // have a narrow one by chance.
  [[nodiscard]] bool HasColumnsBeside(const Gutter& gutter, int lines) const {
    const double width = kLeastColumnWidth * size_;
    const double gap = std::clamp(0.5 * (gutter.right - gutter.left), (IsRuled(gutter) ? 1.5 : 0.5) * size_, 2 * size_);
    int strips = 0;
    for (const double from : {gutter.left - width, static_cast<double>(gutter.right)}) {
      double reached = from;
      const auto pass = [&](double x) { strips += x > reached + 2 * size_ ? 2 : x > reached + gap ? 1 : 0; };
      ForEachWithin(from - width, from + width, gutter, [&](const Box& letter) {
        pass(letter.left);
        reached = std::max<double>(reached, letter.right);
      });
      pass(from + width);
    }
    return strips <= (lines < 6 ? 1 : 0);
  }

  std::span<const Box> letters_;
  std::span<const Box> rules_;
  double size_;
  double step_;
};

}  // namespace

std::optional<Gutter> FindClearGutter(std::span<const Box> letters, std::span<const Box> words, double text_size) {
  const double step = text_size / 2;
  if (letters.empty()) return std::nullopt;
  const int first = StripOf(std::ranges::min(letters, {}, &Box::left).left, step);
  std::vector<int> cover(StripOf(std::ranges::max(letters, {}, &Box::right).right, step) + 1 - first);
  int deepest = 0;
  for (const Box& letter : letters) {
    for (int at = StripOf(letter.left, step); at <= StripOf(letter.right, step); ++at)
      deepest = std::max(deepest, ++cover[at - first]);
  }
  // A few lines can have their spaces one above another, so a nearly empty page needs a far wider gap.
  std::vector<Gutter> gaps = deepest >= 10 ? GapsIn(cover, first, step, deepest / 12, 4) : std::vector<Gutter>();
  if (gaps.empty()) gaps = GapsIn(cover, first, step, deepest >= 10 ? 1 : 0, 16);
  for (const Gutter& gap : gaps) {
    const int middle = (gap.left + gap.right) / 2;
    const auto crosses = [&](const Box& word) {
      return word.left < middle + 0.65 * word.Height() && word.right > middle - 0.65 * word.Height();
    };
    if (std::ranges::none_of(words, crosses)) return gap;
  }
  return std::nullopt;
}

GutterSearch FindAlignedGutter(std::span<const Box> letters, std::span<const Box> rules, double text_size) {
  return letters.empty() ? GutterSearch() : GutterFinder(letters, rules, text_size).Find();
}

}  // namespace glyphd::reader
