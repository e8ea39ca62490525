#include "ocr/layout/labels.h"
#include "ocr/layout/squares.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// A square's side is the text size, and lengths are in those.
constexpr double kDarkShare = 0.08;  // Of its area, in ink
constexpr int kFewestDarkSquares = 24;
constexpr double kLeastDarkPart = 1 / 6.0;  // Of a picture's squares
constexpr double kSolidPart = 0.85;         // It leaves no room for text within its box
constexpr int kNarrowestPicture = 5;
constexpr int kLargestInitial = 9;
constexpr int kMostPiecesOfInitial = 8;
constexpr int kBusier = 3;             // Than the paper, in pieces
constexpr int kPixelsForHole = 200;    // In a dark halftone
constexpr int kStripWidth = 10;        // Narrow enough for lines that slope
constexpr double kBareRow = 1 / 30.0;  // The most ink between lines
constexpr double kTallestLine = 3.5;
constexpr double kTallestUnmeasuredLine = 8;
constexpr double kLeastInLines = 0.7;

struct Square {
  int ink = 0;  // These two count only what may be part of a picture
  int pieces = 0;
  bool seen = false;
  bool in_picture = false;
};

bool MayBePicture(const Components& components, const Words& words, const InkLabels& labels, int at) {
  const Component& piece = components.All()[at];
  if (labels.of[at] == InkLabel::kRule) return false;
  if (labels.of[at] == InkLabel::kMargin)
    return kNarrowestPicture * piece.Breadth() > std::min(components.Page().Width(), components.Page().Height()) &&
           piece.holes > piece.ink / kPixelsForHole;
  if (piece.Breadth() < kNarrowestPicture * labels.text_size) return labels.loose[at];
  // Frames and tables are large too, but have little ink for their box.
  return piece.Density() > kDarkShare && !(words.in_word[at] && LooksLikeALetter(piece));
}

// Print in which no word was found, being worn, of another script or a table, still has paper between its lines.
bool LiesInLines(const Components& components, const std::vector<bool>& pictorial, const Box& extent, int side,
                 double tallest) {
  const int strip = kStripWidth * side;
  const int end = std::min(extent.bottom * side, components.Page().bottom);
  double excess = 0;
  for (int left = extent.left * side; left < extent.right * side; left += strip) {
    for (int y = extent.top * side, top = y, band = 0; y <= end; ++y) {
      int ink = 0;
      for (const InkRun& run : y < end ? components.Runs(y, left, left + strip) : std::span<const InkRun>())
        ink += pictorial[run.component] ? std::min(run.right, left + strip) - std::max(run.left, left) : 0;
      band += ink;
      if (ink > kBareRow * strip) continue;
      excess += band * ((y - top > kLeastBodyHeight * side && y - top <= tallest * side ? 1 : 0) - kLeastInLines);
      band = 0;
      top = y + 1;
    }
  }
  return excess > 0;
}

// Text may flow around a picture or lie within a border, but what looks like a word amid a picture is chance.
void TakePicture(const Components& components, const Words& words, Squares<Square>& squares, const Box& extent,
                 bool solid, InkLabels& labels) {
  std::optional<Box> picture;
  for (int at = 0; at < std::ssize(labels.of); ++at) {
    const Box& box = components.All()[at].box;
    const Box under = squares.Under(box);
    if (2 * extent.OverlapX(under) <= under.Width() || 2 * extent.OverlapY(under) <= under.Height()) continue;
    const Box around = under.Grown(2, 2);
    int amid = 0;
    squares.ForEach(around, [&](const Square& square, int, int) { amid += square.in_picture ? 1 : 0; });
    const bool is_amid = 2 * amid >= around.Width() * around.Height() || (solid && extent.Holds(under.Grown(1, 1)));
    const bool text_sized = box.Height() < kTallestLine * labels.text_size || words.in_word[at];
    if (text_sized && !labels.loose[at] && !is_amid) continue;
    picture = picture.value_or(box).Union(box);
    labels.of[at] = InkLabel::kPicture;
  }
  if (picture) labels.pictures.push_back(*picture);
}

}  // namespace

void LabelPictures(const Components& components, const Words& words, InkLabels& labels) {
  Squares<Square> squares(components.Page(), labels.text_size);
  const int side = squares.Side();
  std::vector<bool> pictorial;
  for (int at = 0; at < std::ssize(labels.of); ++at) {
    if (!pictorial.emplace_back(MayBePicture(components, words, labels, at))) continue;
    ++squares.AtCentreOf(components.All()[at].box).pieces;
    for (const InkRun& run : components.RunsOf(at)) {
      for (int x = run.left / side; x * side < run.right; ++x)
        squares.At(x, run.y / side).ink += std::min(run.right, (x + 1) * side) - std::max(run.left, x * side);
    }
  }
  const auto is_dark = [&](const Square& square) { return square.ink > kDarkShare * side * side; };
  std::vector<int> counts;
  squares.ForEach(squares.All(), [&](const Square& square, int, int) {
    if (!is_dark(square)) counts.push_back(square.pieces);
  });
  const int busy = kBusier * (1 + Quantile(counts, 0.7));
  squares.ForEach(squares.All(), [&](Square& start, int start_x, int start_y) {
    if (!is_dark(start) || start.seen) return;
    std::vector<Box> members;
    Box extent{start_x, start_y, start_x + 1, start_y + 1};
    int dark = 0;
    int pieces = 0;
    const auto add = [&](Square& square, int x, int y) {
      if (square.seen || !(is_dark(square) || square.pieces >= busy)) return;
      square.seen = true;
      dark += is_dark(square) ? 1 : 0;
      pieces += square.pieces;
      extent = extent.Union(members.emplace_back(Box{x, y, x + 1, y + 1}));
    };
    add(start, start_x, start_y);
    for (std::size_t done = 0; done < members.size();) squares.ForEach(members[done++].Grown(1, 1), add);
    const auto [breadth, length] = std::minmax({extent.Width(), extent.Height()});
    if (dark < kFewestDarkSquares || dark < kLeastDarkPart * breadth * length || breadth < kNarrowestPicture ||
        (pieces < kMostPiecesOfInitial && length < kLargestInitial) ||
        LiesInLines(components, pictorial, extent, side, words.letters.empty() ? kTallestUnmeasuredLine : kTallestLine))
      return;
    for (const Box& member : members) squares.At(member.left, member.top).in_picture = true;
    TakePicture(components, words, squares, extent.Grown(1, 1), dark > kSolidPart * breadth * length, labels);
  });
}

}  // namespace glyphd::reader
