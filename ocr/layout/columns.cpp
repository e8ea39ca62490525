#include "ocr/layout/columns.h"

#include <array>
#include <cmath>

#include "ocr/layout/gutters.h"
#include "ocr/layout/lines.h"

namespace glyphd::reader {
namespace {

// The box where it would be if the lines were level, and the columns, which `lean`, upright.
Box Levelled(const Box& box, double slope, double lean) {
  const auto right = static_cast<int>(std::lround(lean * box.CentreY()));
  const auto up = static_cast<int>(std::lround(slope * box.CentreX()));
  return {box.left + right, box.top - up, box.right + right, box.bottom - up};
}

// The letters that have a space or a margin before them. `pieces` run from the left.
std::vector<Box> WordStarts(const std::vector<Piece>& pieces, double text_size) {
  const auto band_of = [&](double level) { return static_cast<std::size_t>(2 * level / text_size); };
  std::vector<Box> starts;
  std::vector<double> reached;
  for (const Piece& piece : pieces) {
    if (!IsBodyPiece(piece, text_size)) continue;
    const Box& box = piece.box;
    reached.resize(std::max(reached.size(), band_of(box.bottom) + 1), -text_size);
    if (box.left - reached[band_of(box.CentreY())] > 0.7 * text_size) starts.push_back(box);
    std::fill(&reached[band_of(box.top)], &reached[band_of(box.bottom)] + 1, box.right);
  }
  return starts;
}

// How far the columns' edges move left for each pixel down. That is the lines' slope, unless the paper was curved, or
// the lines of one column lie between those of the next, which misleads FindSlope.
double FindLean(const std::vector<Piece>& pieces, double slope, double text_size) {
  constexpr int kMostSteps = 12;
  constexpr double kStep = 0.003;
  std::vector<Box> edges = WordStarts(pieces, text_size);
  if (edges.size() < 12) return slope;
  Box extent = edges[0].Transposed();
  for (Box& edge : edges) {
    edge = {edge.top, edge.left, edge.bottom, edge.left};
    extent = extent.Union(edge);
  }
  if (extent.Width() < 15 * text_size) return slope;
  const auto bunching = [&](double lean) { return Bunching(edges, extent, -lean, text_size / 4); };
  double best = slope;
  double best_bunching = 1.2 * bunching(slope);
  for (int step = -kMostSteps; step <= kMostSteps; ++step) {
    if (const double each = bunching(slope + step * kStep); each > best_bunching) {
      best = slope + step * kStep;
      best_bunching = each;
    }
  }
  return best;
}

// The letters at one level, on both sides of a gutter.
struct TextRow {
  Box box;
  double core_top;
  double core_bottom;
  int left_end = -(1 << 30);
  int right_start = 1 << 30;

  [[nodiscard]] bool OnLeft() const { return left_end > -(1 << 30); }
  [[nodiscard]] bool OnRight() const { return right_start < 1 << 30; }
};

std::vector<TextRow> RowsOf(std::vector<Box> letters, const Gutter& gutter) {
  const auto core_top = [](const Box& box) { return box.CentreY() - 0.25 * box.Height(); };
  std::ranges::sort(letters, {}, core_top);
  std::vector<TextRow> rows;
  for (const Box& letter : letters) {
    if (rows.empty() || core_top(letter) > rows.back().core_bottom)
      rows.push_back({letter, core_top(letter), core_top(letter)});
    TextRow& row = rows.back();
    row.box = row.box.Union(letter);
    row.core_bottom = std::max(row.core_bottom, letter.CentreY() + 0.25 * letter.Height());
    if (2 * letter.CentreX() < gutter.left + gutter.right) {
      row.left_end = std::max(row.left_end, letter.right);
    } else {
      row.right_start = std::min(row.right_start, letter.left);
    }
  }
  return rows;
}

// The levels between which the columns beside `gutter` lie. A running head, or a note too short to cross the gutter,
// stands apart from them and does not begin where the right column does.
std::pair<double, double> LevelsOfColumns(const std::vector<Box>& letters, const Gutter& gutter, double text_size) {
  const std::vector<TextRow> rows = RowsOf(letters, gutter);
  const auto count = std::ssize(rows);
  std::ptrdiff_t first = 0;
  std::ptrdiff_t end = count;
  while (first < end && rows[first].core_top < gutter.top) ++first;
  while (end > first && rows[end - 1].core_bottom > gutter.bottom) --end;
  if (first == end) return {gutter.top, gutter.bottom};

  const auto gap_above = [&](std::ptrdiff_t row) { return rows[row].box.top - rows[row - 1].box.bottom; };
  const bool is_spread = gutter.right - gutter.left >= 8 * text_size && first == 0 && end == count;
  if (end - first >= 5 && !is_spread) {
    std::vector<int> gaps;
    for (auto row = first + 1; row < end; ++row) gaps.push_back(gap_above(row));
    std::ranges::sort(gaps);
    const double apart = std::max(gaps[gaps.size() / 2], 0) + 0.8 * text_size;
    const auto in_column = [&](std::ptrdiff_t row) {
      return rows[row].right_start < gutter.right + 3 * text_size && rows[row].right_start > gutter.right - text_size;
    };
    if (gap_above(first + 1) > apart && !in_column(first)) ++first;
    for (auto row = end - 1; row >= end - 4 && row > first + 1 && !in_column(row); --row) {
      const auto level_ends =
          (rows[row - 1].OnLeft() || rows[row - 2].OnLeft()) && (rows[row - 1].OnRight() || rows[row - 2].OnRight());
      if (gap_above(row) <= apart || !level_ends) continue;
      end = row;
      break;
    }
  }
  const auto between = [&](std::ptrdiff_t row) { return (rows[row].box.top + rows[row - 1].box.bottom) / 2.0; };
  return {first == 0 ? gutter.top : between(first), end == count ? gutter.bottom : between(end)};
}

class ColumnFinder {
 public:
  ColumnFinder(const Words& words, std::span<const Box> rules, double text_size)
      : words_(words), rules_(rules), size_(text_size) {}

  // Adds what lies above the best gutter, on its left, on its right and below it, each split likewise.
  void Split(std::vector<Piece> pieces, double slope, int depth, PageColumns& found) const {
    constexpr int kDeepest = 24;
    constexpr std::size_t kEnoughForASlope = 40;
    std::optional<Division> division = depth < kDeepest ? Divide(pieces, slope, found.doubtful) : std::nullopt;
    if (!division) {
      found.doubtful |= HasRuleDownTheMiddle(pieces);
      return found.columns.push_back({slope, std::move(pieces), size_});
    }
    while (Prolong(*division, kAbove, slope) || Prolong(*division, kBelow, slope)) {
    }
    for (std::vector<Piece>& part : division->parts) {
      const double own_slope = part.size() < kEnoughForASlope ? slope : FindSlope(part, size_);
      if (!part.empty()) Split(std::move(part), own_slope, depth + 1, found);
    }
  }

 private:
  enum Side : std::uint8_t { kAbove, kLeft, kRight, kBelow };

  struct Division {
    std::array<std::vector<Piece>, 4> parts;  // By Side
    int middle = 0;                           // Of the gutter, on the page
  };

  // A narrow gutter that bends is found in stretches. Joins the next to it, unless text or a rule runs between them.
  bool Prolong(Division& division, Side side, double slope) const {
    bool doubtful = false;
    std::optional<Division> next =
        division.parts[side].empty() ? std::nullopt : Divide(division.parts[side], slope, doubtful);
    if (!next || !next->parts[side == kAbove ? kBelow : kAbove].empty() ||
        std::abs(next->middle - division.middle) > 2 * size_ || IsRuleBetween(division, *next)) {
      return false;
    }
    for (const Side column : {kLeft, kRight}) {
      std::vector<Piece>& pieces = division.parts[column];
      pieces.insert(pieces.end(), next->parts[column].begin(), next->parts[column].end());
      std::ranges::stable_sort(pieces, {}, [](const Piece& piece) { return piece.box.left; });
    }
    division.parts[side] = std::move(next->parts[side]);
    return true;
  }

  [[nodiscard]] bool IsRuleBetween(const Division& one, const Division& other) const {
    const auto [upper, lower] = std::minmax({LevelOf(one.parts[kLeft]), LevelOf(other.parts[kLeft])});
    return std::ranges::any_of(rules_, [&](const Box& rule) {
      return rule.left < one.middle - size_ && rule.right > one.middle + size_ && rule.CentreY() > upper &&
             rule.CentreY() < lower;
    });
  }

  // With letters close to it on both sides, at several levels, and room for a column each way.
  [[nodiscard]] bool HasRuleDownTheMiddle(const std::vector<Piece>& pieces) const {
    return !pieces.empty() && std::ranges::any_of(rules_, [&](const Box& rule) {
      if (rule.Height() < 10 * size_ || rule.left < pieces.front().box.left + 12 * size_ ||
          rule.right > pieces.back().box.left - 12 * size_) {
        return false;
      }
      const auto beside = [&](double x) {
        return std::ranges::count_if(pieces, [&](const Piece& piece) {
          return piece.box.OverlapY(rule) > 0 && std::abs(piece.box.CentreX() - x) < size_;
        });
      };
      return std::min(beside(rule.left - size_), beside(rule.right + size_)) >= 6;
    });
  }

  static double LevelOf(const std::vector<Piece>& pieces) { return pieces.empty() ? 0 : pieces[0].box.CentreY(); }

  [[nodiscard]] std::optional<Division> Divide(const std::vector<Piece>& pieces, double slope, bool& doubtful) const {
    double lean = slope;
    std::vector<Box> letters = LettersOf(pieces, slope, lean, false);
    GutterSearch search{FindClearGutter(letters, LettersOf(pieces, slope, lean, true), size_)};
    // The rules between a table's rows run across its columns.
    const auto crosses = [&](const Box& rule) {
      const Box level = Levelled(rule, slope, lean);
      return level.left < search.gutter->left && level.right > search.gutter->right &&
             std::ranges::any_of(letters, [&](const Box& letter) { return letter.top > level.bottom; }) &&
             std::ranges::any_of(letters, [&](const Box& letter) { return letter.bottom < level.top; });
    };
    if (!search.gutter || std::ranges::count_if(rules_, crosses) >= 2) {
      lean = FindLean(pieces, slope, size_);
      letters = LettersOf(pieces, slope, lean, false);
      std::ranges::sort(letters, {}, &Box::left);
      std::vector<Box> rules;
      for (const Box& rule : rules_) rules.push_back(Levelled(rule, slope, lean));
      search = FindAlignedGutter(letters, rules, size_);
    }
    doubtful |= search.doubtful;
    if (!search.gutter) return std::nullopt;

    const Gutter& gutter = *search.gutter;
    const auto [top, bottom] = LevelsOfColumns(letters, gutter, size_);
    // Hyphens and commas hang into a gutter from its left.
    const int width = gutter.right - gutter.left;
    const double cut =
        gutter.right - (width > 4 * size_ ? 0.5 * width : std::clamp(0.3 * size_, 0.4 * width, 0.5 * width));
    Division division;
    for (const Piece& piece : pieces) {
      const Box box = Levelled(piece.box, slope, lean);
      const Side side = box.CentreY() < top      ? kAbove
                        : box.CentreY() > bottom ? kBelow
                        : box.CentreX() < cut    ? kLeft
                                                 : kRight;
      division.parts[side].push_back(piece);
    }
    division.middle = static_cast<int>(cut - lean * LevelOf(division.parts[kRight]));
    // Every division must take something from the rest, or it would be found again and again.
    if (division.parts[kLeft].empty() && division.parts[kRight].empty()) return std::nullopt;
    return division;
  }

  [[nodiscard]] std::vector<Box> LettersOf(const std::vector<Piece>& pieces, double slope, double lean,
                                           bool only_of_words) const {
    std::vector<Box> letters;
    letters.reserve(pieces.size());
    for (const Piece& piece : pieces) {
      if (IsBodyPiece(piece, size_) && (!only_of_words || words_.in_word[piece.component]))
        letters.push_back(Levelled(piece.box, slope, lean));
    }
    return letters;
  }

  const Words& words_;
  std::span<const Box> rules_;
  double size_;
};

}  // namespace

PageColumns FindColumns(PageColumn page, const Words& words, std::span<const Box> rules) {
  PageColumns found;
  ColumnFinder(words, rules, page.text_size).Split(std::move(page.pieces), page.slope, 0, found);
  return found;
}

}  // namespace glyphd::reader
