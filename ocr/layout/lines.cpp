#include "ocr/layout/lines.h"

#include <cmath>
#include <functional>
#include <numeric>

#include "ocr/page/parts.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// In text sizes, or in heights of a line's own short letters.
constexpr double kChainReach = 0.7;  // From the middle of a line to that of its next letter
constexpr double kLongestTrend = 4;  // Across a wider gap, a line goes on at its column's slope
constexpr double kMostForAge = 0.2;  // A line that has just been going on has the better claim, by this for ten sizes
constexpr double kBodyReach = 1.1;   // A chain that is so near to a stronger one gives way,
constexpr double kMarkReach = 1.6;   // and a mark that is so near joins it
constexpr double kHighestMark = 0.85;
constexpr double kReachPastEnd = 2.5;
constexpr double kAccentLift = 0.25;    // Accents stand further above a line than commas hang below it
constexpr double kTallestInLine = 2.3;  // What is taller may stand in two lines
constexpr double kLeastLineStep = 1.4;
constexpr double kWaist = 0.3;  // Where letters of two lines touch

constexpr std::ptrdiff_t kSettledBodies = 4;  // After these, a chain's middle is known
constexpr double kFollowing = 0.3;            // How far that, and its slope, give way to each letter
constexpr double kTurning = 0.035;

// Bodies that follow one another from the left.
struct Chain {
  std::vector<Piece> bodies;
  std::vector<double> middles;  // Of the short letters, at each body
  double slope = 0;             // At its end
  double height = 0;            // Of its short letters
  double weight = 0;
  Box box;
  std::vector<Piece> members;
};

class LineFinder {
 public:
  LineFinder(double slope, double text_size) : slope_(slope), size_(text_size) {}

  // A piece that stands in several lines is a drop capital if they all begin beside it. Otherwise it is letters that
  // touch, and is divided.
  void SettleTallPieces(std::vector<Piece>& pieces, Components& components) {
    const auto is_tall = [&](const Piece& piece) { return piece.box.Height() > kTallestInLine * size_; };
    if (std::ranges::none_of(pieces, is_tall)) return;
    std::vector<Piece> settled;
    std::ranges::remove_copy_if(pieces, std::back_inserter(settled), is_tall);
    ProposeLines(settled);
    std::erase_if(pieces, std::not_fn(is_tall));
    while (!pieces.empty()) {
      const Piece piece = pieces.back();
      pieces.pop_back();
      std::vector<double> middles;
      bool all_begin_here = true;
      for (const Chain& line : lines_) {
        if (std::ssize(line.bodies) < kSettledBodies || Beyond(line, piece) > kReachPastEnd * size_ ||
            std::abs(Offset(line, piece)) > piece.box.Height() / 2.0 + kWaist * size_)
          continue;
        middles.push_back(piece.box.CentreY() - Offset(line, piece));
        const Box& before = line.bodies[std::max<std::ptrdiff_t>(PlaceIn(line, piece) - 1, 0)].box;
        all_begin_here &= before.left > piece.box.CentreX() || piece.box.left - before.right > kLongestTrend * size_;
      }
      std::ranges::sort(middles);
      if (middles.size() < 2 || middles[1] - middles[0] < kLeastLineStep * size_) {
        settled.push_back(piece);
        continue;
      }
      const auto [row, ink] = ThinnestRow(components, piece, middles[0], middles[1]);
      if (all_begin_here && 4 * piece.box.Width() >= piece.box.Height() &&
          (piece.box.Width() >= 2 * size_ || ink >= kWaist * size_)) {
        settled.push_back({piece.box, piece.component, Piece::Kind::kDropCapital});
      } else {
        for (const int part : components.Divide(piece.component, row)) {
          const Piece each{components.All()[part].box, part};
          (is_tall(each) && each.box.Height() < piece.box.Height() ? pieces : settled).push_back(each);
        }
      }
    }
    pieces = std::move(settled);
    std::ranges::stable_sort(pieces, BeginsBefore);
  }

  std::vector<LayoutLine> Find(const std::vector<Piece>& pieces) {
    ProposeLines(pieces);
    // A line begins at its first letter, even if that was chained to the quotation mark before it.
    for (const Piece& piece : pieces) {
      Chain* line = IsChained(piece) ? Nearest(piece) : nullptr;
      if (line != nullptr) line->box.left = std::min(line->box.left, piece.box.left);
    }
    std::vector<Piece> rows;
    for (const Piece& piece : pieces) {
      Piece head = piece;
      if (piece.kind == Piece::Kind::kDropCapital)
        head.box.bottom = head.box.top + static_cast<int>(kLeastLineStep * size_);
      Chain* line = Nearest(head);
      const bool is_dash = piece.box.Width() > size_;
      if (line != nullptr &&
          (IsBodyPiece(piece, size_) || (std::abs(Offset(*line, piece)) < kMarkReach * line->height &&
                                         Beyond(*line, piece) < (is_dash ? 2 : 1) * kReachPastEnd * line->height))) {
        line->members.push_back(piece);
        line->box = line->box.Union(piece.box);
      } else if (piece.kind == Piece::Kind::kMarkInRow) {
        rows.push_back(piece);
      }
    }
    for (Chain& row : ChainUp(rows)) {
      if (row.bodies.size() >= 3) lines_.emplace_back(row).members = row.bodies;
    }
    std::ranges::stable_sort(lines_, {}, [&](const Chain& line) {
      return line.middles[line.middles.size() / 2] - slope_ * line.bodies[line.bodies.size() / 2].box.CentreX();
    });
    std::vector<LayoutLine> found;
    for (Chain& line : lines_) {
      if (!line.members.empty()) found.push_back(LineOf(std::move(line.members), slope_, size_));
    }
    return found;
  }

 private:
  [[nodiscard]] bool IsChained(const Piece& piece) const {
    return IsBodyPiece(piece, size_) && piece.kind != Piece::Kind::kDropCapital;
  }

  // Between the short letters of two lines: the row, and its ink.
  [[nodiscard]] std::pair<int, int> ThinnestRow(const Components& components, const Piece& piece, double upper,
                                                double lower) const {
    constexpr double kOffMiddleCost = 4;  // A tail is thinnest where it leaves its letter
    const double between = (upper + lower) / 2;
    std::tuple best(1e9, static_cast<int>(between), piece.box.Width());
    for (auto y = static_cast<int>(upper + 2 * kWaist * size_); y < lower - 2 * kWaist * size_; ++y) {
      int ink = 0;
      for (const InkRun& run : components.RunsOf(piece.component, y, y + 1)) ink += run.right - run.left;
      best = std::min(best, {ink + kOffMiddleCost * std::abs(y - between), y, ink});
    }
    return {std::clamp(std::get<1>(best), piece.box.top + 1, piece.box.bottom - 1), std::get<2>(best)};
  }

  // Quotes, commas and the accents of a heading can form chains too. They give way to the stronger one beside them.
  void ProposeLines(std::vector<Piece> pieces) {
    std::erase_if(pieces, [&](const Piece& piece) { return !IsChained(piece); });
    std::vector<Chain> chains = ChainUp(pieces);
    std::ranges::stable_sort(chains, std::greater(), &Chain::weight);
    lines_.clear();
    for (Chain& chain : chains) {
      const auto claimed = std::ranges::count_if(chain.bodies, [&](const Piece& body) {
        const Chain* line = Nearest(body);
        if (line == nullptr) return false;
        const bool is_mark = body.box.Height() < kHighestMark * std::clamp(size_, line->height / 2, line->height) ||
                             (body.kind != Piece::Kind::kInWord && Beyond(*line, body) < 0);
        return std::abs(Offset(*line, body)) <
               (is_mark ? std::max(kMarkReach * std::min(line->height, size_), kBodyReach * line->height)
                        : std::max(kBodyReach * size_, line->height));
      });
      if (2 * claimed <= std::ssize(chain.bodies)) lines_.push_back(std::move(chain));
    }
  }

  // Each piece joins the chain that points most nearly at it, so a chain follows a line that bends.
  [[nodiscard]] std::vector<Chain> ChainUp(const std::vector<Piece>& pieces) const {
    std::vector<Chain> chains;
    for (const Piece& piece : pieces) {
      const Box& box = piece.box;
      Chain* closest = nullptr;
      double expected = box.CentreY();
      double least = kChainReach * std::max(size_, box.Height() / 2.0);
      for (Chain& chain : chains) {
        const double ahead = box.CentreX() - chain.bodies.back().box.CentreX();
        const double middle = chain.middles.back() + (ahead < kLongestTrend * size_ ? chain.slope : slope_) * ahead;
        const double distance = std::abs(middle - box.CentreY()) + kMostForAge * std::min(ahead / 10, size_);
        if (distance < least) std::tie(closest, expected, least) = std::tuple(&chain, middle, distance);
      }
      if (closest == nullptr) closest = &chains.emplace_back(Chain{.slope = slope_, .box = box});
      // The short letters lie somewhere within a tall one.
      const double room = std::max(box.Height() - size_, 0.0) / 2;
      const double error = std::clamp(expected, box.CentreY() - room, box.CentreY() + room) - expected;
      const auto count = static_cast<double>(closest->bodies.size());
      closest->middles.push_back(expected + error * std::max(kFollowing, 1 / (count + 1)));
      if (count >= kSettledBodies) closest->slope += kTurning * std::clamp(error / size_, -kFollowing, kFollowing);
      closest->bodies.push_back(piece);
      closest->box = closest->box.Union(box);
      closest->weight += static_cast<double>(box.Height()) * box.Width();
    }
    for (Chain& chain : chains) {
      std::vector<int> heights(chain.bodies.size());
      std::ranges::transform(chain.bodies, heights.begin(), &Box::Height, &Piece::box);
      chain.height = Quantile(heights, 0.25);
    }
    return chains;
  }

  // The line's first body that does not begin before the piece, or its last.
  static std::ptrdiff_t PlaceIn(const Chain& line, const Piece& piece) {
    return std::lower_bound(line.bodies.begin(), line.bodies.end() - 1, piece, BeginsBefore) - line.bodies.begin();
  }

  // How far the piece's centre lies below the middle of the line. The middle is best known a few letters on.
  [[nodiscard]] double Offset(const Chain& line, const Piece& piece) const {
    const auto at = std::min(std::max(PlaceIn(line, piece), kSettledBodies), std::ssize(line.bodies) - 1);
    return piece.box.CentreY() - line.middles[at] - slope_ * (piece.box.CentreX() - line.bodies[at].box.CentreX());
  }

  // How far the piece lies past either end of the line.
  static int Beyond(const Chain& line, const Piece& piece) {
    return std::max(line.box.left - piece.box.right, piece.box.left - line.box.right);
  }

  Chain* Nearest(const Piece& piece) {
    Chain* nearest = nullptr;
    double least = 0;
    for (Chain& line : lines_) {
      if (-line.box.OverlapY(piece.box) > 2 * line.height + std::abs(slope_) * std::max(Beyond(line, piece), 0))
        continue;
      const auto at = PlaceIn(line, piece);
      const int gap = -std::max(line.bodies[at].box.OverlapX(piece.box),
                                line.bodies[at - (at > 0 ? 1 : 0)].box.OverlapX(piece.box));
      const double distance = std::abs(Offset(line, piece) + kAccentLift * std::min(line.height, kMarkReach * size_)) +
                              std::clamp(gap / 10.0, 0.0, size_);
      if (nearest == nullptr || distance < least) std::tie(nearest, least) = std::pair(&line, distance);
    }
    return nearest;
  }

  double slope_;
  double size_;
  std::vector<Chain> lines_;
};

}  // namespace

std::vector<int> LettersAmong(std::span<const Piece> pieces) {
  std::vector<int> letters;
  for (const Piece& piece : pieces) {
    if (piece.kind == Piece::Kind::kInWord) letters.push_back(piece.component);
  }
  return letters;
}

double FindSlope(std::vector<Piece> pieces, double text_size) {
  constexpr double kSteepest = 0.105;
  constexpr double kFinestTurn = 0.001;
  constexpr std::size_t kFewest = 12;
  std::erase_if(pieces, [&](const Piece& each) { return !IsBodyPiece(each, text_size); });
  if (pieces.size() < kFewest) return 0;
  const Box extent = BoxAround(pieces);
  const double step = text_size / 4;
  const double slack = kSteepest * extent.Width();
  const auto bunching = [&](double slope) {
    std::vector<double> bins(static_cast<std::size_t>((extent.Height() + 2 * slack) / step) + 2);
    for (const Piece& body : pieces) {
      const double at = (body.box.bottom - extent.top + slack - slope * (body.box.CentreX() - extent.left)) / step;
      const auto bin = static_cast<std::size_t>(at);
      bins[bin] += static_cast<double>(bin) + 1 - at;
      bins[bin + 1] += at - static_cast<double>(bin);
    }
    return std::inner_product(bins.begin(), bins.end(), bins.begin(), 0.0);
  };
  const double turn = std::clamp(step / extent.Width(), kFinestTurn, 10 * kFinestTurn);
  std::pair best(bunching(0), 0.0);
  for (int turns = -static_cast<int>(kSteepest / turn); turns * turn <= kSteepest; ++turns) {
    if (const double each = bunching(turns * turn); each > best.first) best = {each, turns * turn};
  }
  return best.second;
}

LayoutLine LineOf(std::vector<Piece> pieces, double slope, double text_size) {
  Box box = pieces[0].box;
  std::vector<Box> letters;
  for (const Piece& piece : pieces) {
    box = box.Union(piece.box);
    if (piece.kind != Piece::Kind::kDropCapital) letters.push_back(piece.box);
  }
  return {box, Baseline(letters, slope, text_size), std::move(pieces), slope, text_size};
}

std::vector<LayoutLine> FindLines(std::vector<Piece>& pieces, double slope, double text_size, Components& components) {
  LineFinder finder(slope, text_size);
  finder.SettleTallPieces(pieces, components);
  return finder.Find(pieces);
}

}  // namespace glyphd::reader
