#include "ocr/layout/columns.h"

#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "ocr/layout/gutters.h"
#include "ocr/layout/lines.h"
#include "ocr/layout/words.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr float kSurePoints = 10;
constexpr float kDoubtfulPoints = 7;
constexpr float kStretchPoints = 4;  // Between two headings, along a gutter that is sure
// Spaces that line up by chance have lines of their paragraph above and below, and leave less than a space clear.
constexpr float kClosedEndCost = 5;
constexpr double kPointsForSpace = 10;
constexpr double kMostForWidth = 7;
constexpr int kMostGuttersTried = 30;
constexpr int kDeepestDivision = 24;
constexpr std::size_t kFewestToMeasure = 40;  // Letters
constexpr int kFewestLinePairs = 4;           // Two beside two, or one beside four
constexpr int kFewestColumnLetters = 16;
constexpr int kFarOff = 1 << 28;

// In text sizes.
constexpr double kNarrowestColumn = 12;
constexpr double kNarrowestPage = 25;  // Of the two on a spread,
constexpr double kNarrowestFold = 6;   // and what lies between them
constexpr double kApart = 0.8;         // Beyond the usual room between lines

constexpr std::size_t kFewestNoteLetters = 6;
constexpr int kFewestBodyLines = 5;
constexpr double kWidestNotes = 0.4;    // Beside the body's width,
constexpr double kLargestNotes = 0.87;  // its text size,
constexpr double kMostNoteLines = 0.7;  // and its lines
constexpr double kNoteLines = 1.5;      // On average, at least

// What one gutter would make of some text.
class Division {
 public:
  Division(const PageColumn& whole, const GutterFinder& finder, const Gutter& gutter)
      : whole_(whole), finder_(finder), gutter_(gutter), size_(whole.text_size) {
    sides_ = SidesBetween(gutter.top, gutter.bottom);
    FindCrossings();
    sides_ = SidesBetween(gutter.top, gutter.bottom);
    const bool is_fold =
        spanning_.empty() && sides_[0].near + sides_[1].near >= kNarrowestFold * size_ &&
        std::min(sides_[0].end - sides_[0].near, sides_[1].end - sides_[1].near) >= kNarrowestPage * size_;
    parts_columns_ = (is_fold || std::min(sides_[0].width, sides_[1].width) >= kNarrowestColumn * size_) &&
                     std::min(sides_[0].letters, sides_[1].letters) >= kFewestColumnLetters;
    const double clear = (sides_[0].near + sides_[1].near) / finder.UsualSpace();
    if (clear > 1 || !spanning_.empty())
      points_ += static_cast<float>(std::min(kPointsForSpace * (clear - 1), kMostForWidth));
    for (const double end : {gutter.top, gutter.bottom}) {
      const auto closes = [&](const Box& span) { return std::abs(span.CentreY() - end) < kLongestStep * size_; };
      points_ -= std::ranges::any_of(spanning_, closes) ? kClosedEndCost : 0;
    }
    if (!is_fold) FindLoneLines();
  }

  [[nodiscard]] float Points() const { return points_; }
  // The cells of a table soon meet another gutter.
  [[nodiscard]] bool PartsColumns() const { return parts_columns_; }

  // From the top: what spans the gutter, and what lies on its left and on its right.
  std::vector<std::vector<Piece>> Columns(std::span<const Box> rules) {
    if (!parts_columns_) return {};
    for (const Box& rule : rules) {
      if (gutter_.Offset(rule.left, rule.CentreY()) < -size_ && gutter_.Offset(rule.right, rule.CentreY()) > size_)
        spanning_.push_back(rule.Grown(0, -rule.Height() / 2));
    }
    spanning_.push_back({0, kFarOff, 0, kFarOff});
    std::ranges::sort(spanning_, {}, &Box::top);
    std::map<double, int> parts_above;  // Those of each stretch, by the level where it ends. They come in threes
    int count = 0;
    for (int top = -kFarOff; const Box& span : spanning_) {
      const auto [left, right] = SidesBetween(top, span.top);
      if (left.lines * right.lines >= kFewestLinePairs && gutter_.PointsBetween(top, span.top) >= kStretchPoints) {
        parts_above.insert({{top, count}, {span.top, count + 1}});
        count += 3;
      }
      top = std::max(top, span.bottom);
    }
    parts_above[kFarOff + 1] = count;
    std::vector<std::vector<Piece>> parts(count + 1);
    for (const Piece& piece : whole_.pieces) {
      const Box box = Levelled(piece.box, whole_.slope);
      const int part = parts_above.lower_bound(box.CentreY())->second;
      parts[part + (part % 3 == 1 ? SideOf(box) : 0)].push_back(piece);
    }
    std::erase_if(parts, [](const std::vector<Piece>& part) { return part.empty(); });
    return parts;
  }

  // The body and its marginal notes, if the narrower side has those. Notes in the body's own type are told from the
  // names in a play, or a column of a table, by being paragraphs beside some lines of justified text.
  [[nodiscard]] std::optional<std::array<PageColumn, 2>> Notes(const Components& components) const {
    const int side = sides_[0].width < sides_[1].width ? 0 : 1;
    const Side& notes = sides_[side];
    const Side& body = sides_[1 - side];
    if (body.width < kNarrowestColumn * size_ || notes.width > kWidestNotes * body.width ||
        SidesBetween(-kFarOff, kFarOff)[1 - side].lines < kFewestBodyLines)
      return std::nullopt;
    std::array parts{PageColumn{{}, whole_.slope}, PageColumn{{}, whole_.slope, 0, RegionType::kMarginalNote}};
    std::size_t letters = 0;
    for (const Piece& piece : whole_.pieces) {
      const Box box = Levelled(piece.box, whole_.slope);
      const bool in_note = SideOf(box) == side && !IsSpanning(box) &&
                           std::abs(gutter_.Offset(box.CentreX(), box.CentreY())) < notes.far + size_;
      parts[in_note ? 1 : 0].pieces.push_back(piece);
      letters += in_note && piece.kind == Piece::Kind::kInWord && LooksLikeALetter(components.All()[piece.component]);
    }
    if (letters < kFewestNoteLetters) return std::nullopt;
    for (PageColumn& part : parts) part.text_size = TextSize(components, LettersAmong(part.pieces));
    const bool are_paragraphs = body.justified && points_ > body.lines && !PartsColumns() &&
                                notes.lines >= kNoteLines * notes.blocks && notes.lines < kMostNoteLines * body.lines &&
                                2 * notes.width > kNarrowestColumn * size_;
    const bool are_speakers = side == 0 && !body.justified && notes.lines < kNoteLines * notes.blocks;
    if (are_speakers || (!are_paragraphs && parts[1].text_size >= kLargestNotes * parts[0].text_size))
      return std::nullopt;
    return parts;
  }

 private:
  // 0 for the left of the gutter's middle, and 1 for the right.
  [[nodiscard]] int SideOf(const Box& box) const {
    return 2 * gutter_.Offset(box.CentreX(), box.CentreY()) < sides_[1].near - sides_[0].near ? 0 : 1;
  }

  [[nodiscard]] bool IsSpanning(const Box& box) const {
    const double level = box.CentreY();
    return std::ranges::any_of(spanning_, [&](const Box& span) { return level > span.top && level < span.bottom; });
  }

  // Amid lines that stop at the gutter, a single one that does not is a blot, or letters that touch. Next to one that
  // runs across, a line need only miss the place where the others begin.
  void FindCrossings() {
    const double usual_start = std::clamp(sides_[1].near - size_ / 4, 0.0, size_);
    const double beyond_ends = std::min(sides_[0].near / 2, 2 * size_);
    std::vector<std::pair<Box, bool>> misses;  // With whether it runs across
    for (const LetterInRow& letter : finder_.Letters()) {
      const auto points = [&](double offset) {
        return finder_.PointsAt(letter, offset - gutter_.Offset(0, letter.box.CentreY()));
      };
      if (std::min(points(0), points(usual_start)) < 0 || points(-beyond_ends) == -kCrossingCost)
        misses.emplace_back(letter.box, points(0) == -kCrossingCost);
    }
    for (const auto& miss : misses) {
      const double level = miss.first.CentreY();
      const auto is_next = [&](const auto& other) {
        const double step = std::abs(other.first.CentreY() - level);
        return (miss.second || other.second) && step < kLongestStep * size_ &&
               (step > kLineStep * size_ || level < gutter_.top || level > gutter_.bottom);
      };
      if (std::ranges::any_of(misses, is_next)) spanning_.push_back(miss.first.Grown(0, static_cast<int>(size_ / 2)));
    }
  }

  // A line that stands apart spans the gutter if it is the first or the last, or has no more than a space there.
  void FindLoneLines() {
    struct Row {
      Box box;
      double first_level;
      int room_above = kFarOff;
      bool is_line = true;
      std::array<bool, 2> comes_near{};
    };
    std::vector<Row> rows;
    for (double level = -kFarOff; const LetterInRow& letter : finder_.Letters()) {
      const Box& box = letter.box;
      if (2 * (box.CentreY() - std::exchange(level, box.CentreY())) > box.Height()) rows.push_back({box, level});
      Row& row = rows.back();
      row.box = row.box.Union(box);
      row.is_line = 2 * (level - row.first_level) < row.box.Height();
      if (rows.size() > 1) row.room_above = row.box.top - rows.end()[-2].box.bottom;
      row.comes_near[0] |= std::abs(gutter_.Offset(box.right, level)) < std::max<double>(box.Height(), size_);
      row.comes_near[1] |= std::abs(gutter_.Offset(box.left, level)) < std::max<double>(box.Height(), size_);
    }
    std::vector<int> rooms(rows.size());
    std::ranges::transform(rows, rooms.begin(), &Row::room_above);
    const double apart = std::max(Quantile(rooms, 0.4), 0) + kApart * size_;
    rooms.push_back(kFarOff);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const auto [least, most] = std::minmax(rooms[at], rooms[at + 1]);
      if (rows[at].is_line && least > apart && (most == kFarOff || (rows[at].comes_near[0] && rows[at].comes_near[1])))
        spanning_.push_back(rows[at].box.Grown(0, static_cast<int>(size_ / 2)));
    }
  }

  [[nodiscard]] std::array<Side, 2> SidesBetween(double top, double bottom) const {
    std::vector<LetterInRow> letters;
    for (const LetterInRow& letter : finder_.Letters()) {
      if (letter.box.CentreY() > top && letter.box.CentreY() < bottom && !IsSpanning(letter.box))
        letters.push_back(letter);
    }
    return gutter_.Sides(letters, size_);
  }

  const PageColumn& whole_;
  const GutterFinder& finder_;
  const Gutter& gutter_;
  double size_;
  float points_ = gutter_.PointsBetween(gutter_.top, gutter_.bottom);
  std::vector<Box> spanning_;  // The levels of what runs across the gutter
  std::array<Side, 2> sides_;
  bool parts_columns_ = false;
};

// Divides `whole` at the best gutter that parts columns or notes, and then each part likewise.
void Divide(PageColumn whole, const Components& components, std::span<const Box> rules, int depth, PageColumns& found) {
  std::vector<Box> levelled;
  for (const Box& rule : rules) levelled.push_back(Levelled(rule, whole.slope));
  GutterFinder finder(whole.pieces, levelled, whole.slope, whole.text_size);
  for (int tries = 0; tries < kMostGuttersTried && depth < kDeepestDivision; ++tries) {
    const Gutter gutter = finder.Next();
    if (gutter.bands.empty() || gutter.PointsBetween(gutter.top, gutter.bottom) < kDoubtfulPoints - 1) break;
    Division division(whole, finder, gutter);
    if (division.Points() < kSurePoints) {
      found.doubtful |= division.Points() >= kDoubtfulPoints && division.PartsColumns();
    } else if (auto parts = division.Notes(components)) {
      found.columns.push_back(std::move((*parts)[1]));
      return Divide(std::move((*parts)[0]), components, rules, depth + 1, found);
    } else if (auto columns = division.Columns(levelled); columns.size() > 1) {
      for (std::vector<Piece>& pieces : columns)
        Divide(ColumnOf(std::move(pieces), whole, components), components, rules, depth + 1, found);
      return;
    }
  }
  found.columns.push_back(std::move(whole));
}

}  // namespace

PageColumn ColumnOf(std::vector<Piece> pieces, const PageColumn& whole, const Components& components) {
  const std::vector<int> letters = LettersAmong(pieces);
  if (letters.size() < kFewestToMeasure) return {std::move(pieces), whole.slope, whole.text_size};
  const double size = TextSize(components, letters);
  return {pieces, FindSlope(pieces, size), size};
}

PageColumns FindColumns(PageColumn page, const Components& components, std::span<const Box> rules) {
  PageColumns found;
  if (!page.pieces.empty()) Divide(std::move(page), components, rules, 0, found);
  return found;
}

}  // namespace glyphd::reader
