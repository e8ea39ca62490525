#include "ocr/layout/gutters.h"

#include <cmath>
#include <utility>

#include "ocr/layout/lines.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// In text sizes.
constexpr double kLowestWordLetter = 0.4;
constexpr double kWidestPlainGap = 0.75;  // What is more gives a point for each text size
constexpr double kStopReach = 0.5;        // From a letter to its stop
constexpr double kReach = 0.4;            // From a gutter to the lines that begin or end at it
constexpr double kWidestJoin = 0.3;       // Between the letters of a word
constexpr double kWidestUsualSpace = 3;
constexpr double kCellWidth = 0.125;
constexpr double kMostCells = 2000;  // Each way

constexpr double kWidestSpace = 1.5;  // In usual spaces
constexpr int kOpen = 1 << 20;        // The gap at a line's end

constexpr float kMostPoints = 4;
constexpr float kRulePoints = 1;    // For each text size of its length
constexpr float kSpaceCost = 1;     // For a line that only happens to have a space there
constexpr float kEndPoints = 1.5F;  // Ragged lines often end at one place by chance
constexpr float kBendCost = 0.8F;

}  // namespace

Box Levelled(const Box& box, double slope) {
  return box.Moved(static_cast<int>(slope * box.CentreY()), static_cast<int>(-slope * box.CentreX()));
}

std::size_t Gutter::BandAt(double level) const {
  return static_cast<std::size_t>(std::clamp((level - top) / (bottom - top), 0.0, 1.0) *
                                  static_cast<double>(bands.size()));
}

float Gutter::PointsBetween(double from, double to) const {
  float points = 0;
  for (std::size_t at = BandAt(from); at < BandAt(to); ++at) points += bands[at].points;
  return points;
}

std::array<Side, 2> Gutter::Sides(std::span<const LetterInRow> letters, double text_size) const {
  constexpr int kStepsInSize = 4;
  constexpr int kWidestGap = 2 * kStepsInSize;  // Within a column
  constexpr double kStrayShare = 0.1;           // Of the lines
  const double step = text_size / kStepsInSize;
  std::array<Side, 2> sides;
  std::array<std::vector<int>, 2> covers;  // How many letters lie at each step from the gutter
  std::array<double, 2> levels{-kOpen, -kOpen};
  for (const auto& [letter, in_word, before, after, space] : letters) {
    const double offset = Offset(letter.CentreX(), letter.CentreY());
    const int side = offset < 0 ? 0 : 1;
    if (const double fall = letter.CentreY() - levels[side]; fall > kLineStep * text_size) {
      levels[side] = letter.CentreY();
      ++sides[side].lines;
      sides[side].blocks += fall > kLongestStep * text_size ? 1 : 0;
    }
    sides[side].letters += in_word ? 1 : 0;
    const auto end = static_cast<std::size_t>((std::abs(offset) + letter.Width() / 2.0) / step) + 1;
    covers[side].resize(std::max(covers[side].size(), end));
    for (auto at = static_cast<std::size_t>(std::max(std::abs(offset) - letter.Width() / 2.0, 0.0) / step); at < end;
         ++at)
      ++covers[side][at];
  }
  std::array<std::ptrdiff_t, 2> nears{};
  for (const int side : {0, 1}) {
    const auto is_text = [&](int count) { return count > kStrayShare * sides[side].lines; };
    nears[side] = std::ranges::find_if(covers[side], is_text) - covers[side].begin();
  }
  const auto gap = std::clamp<std::ptrdiff_t>((nears[0] + nears[1] + 1) / 2, 2, kWidestGap);
  for (const int side : {0, 1}) {
    const std::vector<int>& cover = covers[side];
    const auto dense = std::ranges::find_if(cover, [&](int count) { return 3 * count > sides[side].lines; });
    const auto reach = [&](double stray) {
      return std::search_n(dense == cover.end() ? cover.begin() + nears[side] : dense, cover.end(), gap, stray,
                           std::less_equal()) -
             cover.begin();
    };
    const auto most = reach(kStrayShare * sides[side].lines);
    sides[side].near = step * static_cast<double>(nears[side]);
    sides[side].width = step * static_cast<double>(most - nears[side]);
    sides[side].far = step * static_cast<double>(std::max(most, reach(0)));
    sides[side].end = step * static_cast<double>(cover.size());
    sides[side].justified = most > kWidestGap && 2 * cover[most - kWidestGap] > sides[side].lines;
  }
  return sides;
}

GutterFinder::GutterFinder(std::span<const Piece> pieces, std::span<const Box> rules, double slope, double text_size)
    : size_(text_size), extent_(Levelled(pieces[0].box, slope)) {
  for (const Piece& piece : pieces) extent_ = extent_.Union(Levelled(piece.box, slope));
  extent_ = extent_.Grown(static_cast<int>(size_), 1);
  FindLetters(pieces, slope);
  band_ = std::max(size_, extent_.Height() / kMostCells);
  step_ = std::max(kCellWidth * size_, extent_.Width() / kMostCells);
  points_.assign(static_cast<int>(extent_.Height() / band_) + 1,
                 std::vector<float>(static_cast<int>(extent_.Width() / step_) + 1));
  for (const LetterInRow& letter : letters_) {
    Score(letter.box.CentreY(), letter.box.left - std::min<double>(letter.before, kWidestSpace * letter.space),
          letter.box.right + kReach * size_, [&](double x) { return PointsAt(letter, x); });
  }
  for (const Box& rule : rules) {
    for (int y = rule.top; y < rule.bottom && rule.Height() > rule.Width(); y += static_cast<int>(band_)) {
      Score(y, rule.left - 2 * size_, rule.right + 2 * size_, [](double) { return kRulePoints; });
    }
  }
}

void GutterFinder::FindLetters(std::span<const Piece> pieces, double slope) {
  std::vector<int> last(extent_.Height(), -1);  // The letter that reaches furthest right at each level
  std::vector<double> spaces;
  for (const Piece& piece : pieces) {
    const Box box = Levelled(piece.box, slope);
    const bool in_word = piece.kind == Piece::Kind::kInWord && box.Height() > kLowestWordLetter * size_;
    const bool is_letter = in_word || IsBodyPiece(piece, size_);
    const int previous = last[(is_letter ? static_cast<int>(box.CentreY()) : box.top) - extent_.top];
    const int gap = previous < 0 ? kOpen : box.left - letters_[previous].box.right;
    if (!is_letter) {
      if (gap < kStopReach * size_ || (previous >= 0 && piece.kind == Piece::Kind::kMarkInRow))
        letters_[previous].box.right = std::max(letters_[previous].box.right, box.right);
      continue;
    }
    for (int y = box.top; y < box.bottom; ++y) {
      if (const int other = std::exchange(last[y - extent_.top], static_cast<int>(letters_.size())); other >= 0)
        letters_[other].after = std::min(letters_[other].after, box.left - letters_[other].box.right);
    }
    const LetterInRow left = previous < 0 || gap > kWidestUsualSpace * size_ ? LetterInRow() : letters_[previous];
    const bool follows_space = left.before > kStopReach * size_ && left.before < kWidestUsualSpace * size_;
    letters_.push_back({box, in_word, gap, kOpen,
                        follows_space ? std::max<double>(left.before, (left.before + left.space) / 2) : left.space});
    if (follows_space) spaces.push_back(left.before);
  }
  space_ = std::max(Quantile(spaces, 0.5), kStopReach * size_);
  for (LetterInRow& letter : letters_) letter.space = std::max({letter.space, space_, letter.box.Height() / 3.0});
  std::ranges::sort(letters_, {}, [](const LetterInRow& letter) { return letter.box.CentreY(); });
}

float GutterFinder::PointsAt(const LetterInRow& letter, double x) const {
  const Box& box = letter.box;
  const double scale = std::clamp<double>(1, box.Height() / (2 * size_), box.Height() / size_);  // Of other type
  const auto points = [&](int gap) {
    return std::min<float>(
        std::max({gap / letter.space, std::min(gap / space_, 1.0), gap / (scale * size_) - kWidestPlainGap}),
        kMostPoints);
  };
  const double is_wide = kWidestSpace * letter.space;
  if (x >= box.right) {
    const bool ends_here = x - box.right < kReach * size_ && letter.after - (x - box.right) > kReach * size_;
    return ends_here && letter.after > is_wide ? kEndPoints : 0;
  }
  if (box.left - x > std::max(letter.before, 0)) return 0;
  if (x >= box.left || letter.before < scale * std::max(kWidestJoin * size_, space_ / 2))
    return letter.in_word ? -kCrossingCost : 0;
  return box.left - x < kReach * size_ ? points(letter.before) : letter.before > is_wide ? 0 : -kSpaceCost;
}

void GutterFinder::Score(double level, double left, double right, const auto& points_at) {
  if (level < extent_.top || level >= extent_.bottom) return;
  std::vector<float>& row = points_[static_cast<int>((level - extent_.top) / band_)];
  for (int at = std::max(static_cast<int>((left - extent_.left) / step_), 0);
       at < std::ssize(row) && extent_.left + at * step_ < right; ++at) {
    row[at] += points_at(extent_.left + at * step_);
  }
}

// The way down through the cells, with any start and end, that gathers the most points.
Gutter GutterFinder::Next() {
  const auto width = std::ssize(points_[0]);
  std::vector sums(points_.size() + 1, std::vector<float>(width));  // Of the best way to each cell, a band lower
  std::ptrdiff_t end = 0;
  float most = 0;
  for (std::ptrdiff_t band = 0; band < std::ssize(points_); ++band) {
    const std::vector<float>& above = sums[band];
    for (std::ptrdiff_t at = 1; at + 1 < width; ++at) {
      const float from = std::max(above[at], std::max(above[at - 1], above[at + 1]) - kBendCost);
      sums[band + 1][at] = std::max(from + points_[band][at], 0.0F);
    }
    if (const float sum = std::ranges::max(sums[band + 1]); sum > most) std::tie(most, end) = std::pair(sum, band + 1);
  }
  Gutter gutter{.bottom = extent_.top + static_cast<double>(end) * band_};
  for (auto at = std::ranges::find(sums[end], most) - sums[end].begin(); sums[end][at] > 0;) {
    const double x = extent_.left + static_cast<double>(at) * step_;
    gutter.top = extent_.top + static_cast<double>(--end) * band_;
    gutter.bands.insert(gutter.bands.begin(), {x, points_[end][at]});
    Score(gutter.top + band_ / 2, x - kReach * size_, x + kReach * size_, [](double) { return -2 * kMostPoints; });
    const auto side = sums[end][at - 1] > sums[end][at + 1] ? at - 1 : at + 1;
    if (sums[end][side] - kBendCost > sums[end][at]) at = side;
  }
  return gutter;
}

}  // namespace glyphd::reader
