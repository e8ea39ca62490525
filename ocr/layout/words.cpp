#include "ocr/layout/words.h"

#include <cmath>

#include "ocr/layout/layout.h"

namespace glyphd::reader {
namespace {

// In pixels.
constexpr int kLowestLetter = 6;
constexpr int kSmallLetter = 12;           // Its strokes may be thinner, and its stems are like crumbs
constexpr double kSmallestAmidNoise = 10;  // Noise makes rows of smaller shapes by chance
constexpr int kPixelsForComponent = 60;    // Print has more
constexpr int kBandHeight = 16;

// Beside a letter's height.
constexpr int kWidestPiece = 15;
constexpr double kWidestGap = 1.5;
constexpr double kTallestNeighbour = 2.2;
constexpr double kLeastOverlap = 0.6;
constexpr double kEdgeSlack = 0.08;
constexpr double kWidestStem = 0.59;  // Hatching is thinner than the next
constexpr double kThinnestStem = 0.143;

constexpr double kStemDensity = 0.35;
constexpr double kSteepestRow = 0.1;
constexpr double kLeastLetterShare = 0.4;  // Of a row, by height, so that crumbs count for little
constexpr double kLeastLevelShare = 0.3;

// For each piece, the nearest on its right that is of like height and level with it; or -1. They run from the left.
std::vector<int> NextInRow(const std::vector<Piece>& pieces, int page_height) {
  std::vector<std::vector<int>> bands(page_height / kBandHeight + 1);
  for (int at = 0; at < std::ssize(pieces); ++at)
    bands[static_cast<int>(pieces[at].box.CentreY()) / kBandHeight].push_back(at);
  std::vector<int> next(pieces.size(), -1);
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const Box& box = pieces[at].box;
    int furthest = box.right + static_cast<int>(kWidestGap * box.Height());
    const int last_band = std::min(box.bottom + box.Height() / 4, page_height) / kBandHeight;
    for (int band = std::max(box.top - box.Height() / 4, 0) / kBandHeight; band <= last_band; ++band) {
      auto other =
          std::ranges::upper_bound(bands[band], box.CentreX(), {}, [&](int each) { return pieces[each].box.left; });
      for (; other != bands[band].end() && pieces[*other].box.left < furthest; ++other) {
        const Box& beside = pieces[*other].box;
        const auto [low, high] = std::minmax({box.Height(), beside.Height()});
        if (high <= kTallestNeighbour * low && box.OverlapY(beside) >= kLeastOverlap * low)
          std::tie(next[at], furthest) = std::pair(*other, beside.left);
      }
    }
  }
  return next;
}

// Two shapes of a picture often do so by chance, but three seldom. The middle one is held against the straight line
// between the others.
bool ShareAnEdge(const Box& one, const Box& two, const Box& three) {
  const double slack = std::max(1.0, kEdgeSlack * std::min({one.Height(), two.Height(), three.Height()}));
  const double length = three.CentreX() - one.CentreX();
  const auto in_line = [&](int Box::* edge) {
    const int fall = three.*edge - one.*edge;
    return std::abs(fall) <= slack + kSteepestRow * length &&
           std::abs(one.*edge + (two.CentreX() - one.CentreX()) / length * fall - two.*edge) <= slack;
  };
  return in_line(&Box::bottom) || in_line(&Box::top);
}

// An l or an i, or one stroke of a letter whose hairlines did not print.
bool LooksLikeAStem(const Component& shape) {
  const int height = shape.box.Height();
  return height >= kSmallLetter && shape.box.Width() < kWidestStem * height &&
         shape.box.Width() > kThinnestStem * height && shape.holes == 0 && shape.Density() > kStemDensity;
}

}  // namespace

bool LooksLikeALetter(const Component& shape) {
  constexpr double kThinnestSmallStroke = 1.3;
  constexpr double kAreaForPinhole = 900;  // Large letters print unevenly
  const double height = shape.box.Height();
  const double most_strokes = 2 + 3 * shape.box.Width() / height;
  return shape.runs >= kLeastStrokes * height && shape.runs < most_strokes * height &&
         shape.holes <= 2 * most_strokes + std::floor(height * height / kAreaForPinhole) &&
         shape.ink >= (height < kSmallLetter ? kThinnestSmallStroke : kThinnestStroke) * shape.runs;
}

bool IsNoisy(const Components& components) {
  return kPixelsForComponent * std::ssize(components.All()) >
         std::int64_t{components.Page().Width()} * components.Page().Height();
}

Words FindWords(const Components& components, RowsRun rows) {
  struct Row {
    int letters = 0;
    int level_triples = 0;
    double letter_excess = 0;  // Over the least shares
    double level_excess = 0;
  };
  const std::vector<Component>& all = components.All();
  const bool across = rows == RowsRun::kAcross;
  std::vector<Piece> pieces;
  for (int at = 0; at < std::ssize(all); ++at) {
    const Box box = across ? all[at].box : all[at].box.Transposed();
    if (box.Height() >= kLowestLetter && box.Width() < kWidestPiece * box.Height()) pieces.push_back({box, at});
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return std::pair(piece.box.left, piece.component); });
  const std::vector<int> next = NextInRow(pieces, across ? components.Page().Height() : components.Page().Width());

  Words words{std::vector<bool>(all.size()), std::vector<int>(all.size(), Words::kFar)};
  std::vector<Row> found(pieces.size());  // Each is known by its last piece
  std::vector<int> row_of(pieces.size());
  for (auto at = static_cast<int>(pieces.size()) - 1; at >= 0; --at) {
    Row& row = found[row_of[at] = next[at] < 0 ? at : row_of[next[at]]];
    const auto& [box, component, kind] = pieces[at];
    const bool is_letter = LooksLikeALetter(all[component]);
    const bool is_level =
        next[at] >= 0 && next[next[at]] >= 0 && ShareAnEdge(box, pieces[next[at]].box, pieces[next[next[at]]].box);
    row.letters += is_letter ? 1 : 0;
    row.level_triples += is_level ? 1 : 0;
    row.letter_excess +=
        box.Height() * ((is_letter || (across && LooksLikeAStem(all[component])) ? 1 : 0) - kLeastLetterShare);
    row.level_excess += box.Height() * ((is_level ? 1 : 0) - kLeastLevelShare);
    if (next[at] < 0) continue;
    for (const int each : {component, pieces[next[at]].component})
      words.gaps[each] = std::clamp(-pieces[next[at]].box.OverlapX(box), 0, words.gaps[each]);
  }
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const Row& row = found[row_of[at]];
    if (row.letters >= 2 && row.level_triples >= 2 && row.letter_excess >= 0 && row.level_excess >= 0)
      words.letters.push_back(pieces[at].component);
  }
  if (IsNoisy(components) && TextSize(components, words.letters) < kSmallestAmidNoise) words.letters.clear();
  for (const int letter : words.letters) words.in_word[letter] = true;
  return words;
}

}  // namespace glyphd::reader
