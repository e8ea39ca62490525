#include "ocr/layout/turning.h"

#include <cmath>

#include "ocr/layout/lines.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// In text sizes, from the middle of the short letters.
constexpr double kEndOfStem = 0.75;
constexpr double kNearestStop = 0.25;  // Quotation marks stand higher than a comma would on a page that is upside down
constexpr double kFurthestStop = 0.65;
constexpr double kLeastSpace = 0.4;

constexpr std::size_t kFewestInLine = 5;
constexpr int kFewestDown = 8;
constexpr double kTightGap = 0.25;  // Beside a letter's height
constexpr double kTightShare = 0.7;
constexpr double kClearLead = 1.5;
// In standard deviations of a fair coin.
constexpr double kSureByMarks = 1.3;
constexpr double kSureLead = 4.8;
constexpr double kDoubtfulLead = 3;

struct Votes {
  int up = 0;
  int down = 0;

  void Add(bool for_up, bool for_down) { (for_up ? up : down) += for_up != for_down ? 1 : 0; }
  // Many votes that are nearly even say nothing of the way up, only of the script.
  [[nodiscard]] double Lead() const {
    return kClearLead * std::min(up, down) > std::max(up, down) ? 0 : (up - down) / std::sqrt(std::max(up + down, 1));
  }
};

void CountVotes(const LayoutLine& line, Votes& marks, Votes& stems) {
  std::vector<int> heights;
  for (const Piece& piece : line.pieces) {
    if (IsBodyPiece(piece, line.text_size)) heights.push_back(piece.box.Height());
  }
  const double size = Quantile(heights, 0.25);
  const auto end = line.pieces.end();
  for (auto piece = line.pieces.begin(); piece != end && heights.size() >= kFewestInLine; ++piece) {
    const Box& box = piece->box;
    const double middle = line.baseline.At(box.CentreX()).value_or(0) - size / 2;
    const auto before = std::min<std::ptrdiff_t>(piece - line.pieces.begin(), 2);
    const auto bears_it = [&](const Piece& other) {
      return IsBodyPiece(other, size) && 2 * other.box.OverlapX(box) > box.Width();
    };
    if (IsBodyPiece(*piece, size)) {
      stems.Add(middle - box.top > kEndOfStem * size, box.bottom - middle > kEndOfStem * size);
    } else if (std::any_of(piece - before, piece + std::min<std::ptrdiff_t>(end - piece, 3), bears_it)) {
      marks.Add(middle - box.bottom > size / 2, box.top - middle > size / 2);
    } else if (const double low = (box.CentreY() - middle) / size;
               std::abs(low) > kNearestStop && std::abs(low) < kFurthestStop) {
      // Punctuation ends a word, unlike a fragment of a worn letter.
      marks.Add(low > 0 && (piece + 1 == end || piece[1].box.left - box.right > kLeastSpace * size),
                low < 0 && (before == 0 || box.left - piece[-1].box.right > kLeastSpace * size));
    }
  }
}

}  // namespace

bool LinesRunDown(const Components& components, const Words& across) {
  const auto is_tight = [&](int at) { return across.gaps[at] < kTightGap * components.All()[at].box.Height(); };
  if (std::ranges::count_if(across.letters, is_tight) >
      kTightShare * std::ranges::count_if(components.All(), LooksLikeALetter))
    return false;
  const Words down = FindWords(components, RowsRun::kDown);
  const auto closer = [](const Words& one, const Words& other) {
    return std::ranges::count_if(one.letters, [&](int at) { return kClearLead * one.gaps[at] < other.gaps[at]; });
  };
  return closer(down, across) >= std::max<std::ptrdiff_t>(kFewestDown, 3 * closer(across, down) + 1);
}

WayUp WayUpOf(const Layout& layout) {
  Votes marks;  // Dots and accents are above the letters, and punctuation is at their feet, in most scripts
  Votes stems;  // More letters rise than hang in Latin type, but not in Greek or Irish
  for (const LayoutRegion& region : layout.regions) {
    for (const LayoutLine& line : region.lines) CountVotes(line, marks, stems);
  }
  const double lead = 2 * marks.Lead() + stems.Lead();
  if (marks.Lead() < -kSureByMarks && lead < -kSureLead) return WayUp::kSurelyDown;
  if (marks.Lead() <= 0 && marks.Lead() + stems.Lead() < -kDoubtfulLead) return WayUp::kPerhapsDown;
  return lead < 0 ? WayUp::kRatherDown : WayUp::kUp;
}

}  // namespace glyphd::reader
