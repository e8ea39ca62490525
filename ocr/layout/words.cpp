#include "ocr/layout/words.h"

#include <cmath>

#include "ocr/layout/layout.h"

namespace glyphd::reader {
namespace {

constexpr int kLeastLetterHeight = 6;
constexpr double kSmallestAmidNoise = 10;  // Noise makes rows of smaller shapes by chance
constexpr int kBandHeight = 16;

// For each piece, the nearest on its right that is of like height and level with it; or -1. They run from the left.
std::vector<int> NextInRow(const std::vector<Piece>& pieces, int page_height) {
  std::vector<std::vector<int>> bands(page_height / kBandHeight + 1);
  for (int at = 0; at < std::ssize(pieces); ++at) {
    bands[static_cast<int>(pieces[at].box.CentreY()) / kBandHeight].push_back(at);
  }
  std::vector<int> next(pieces.size(), -1);
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const Box& box = pieces[at].box;
    int furthest = box.right + 3 * box.Height() / 2;
    const int last_band = std::min(box.bottom + box.Height() / 4, page_height) / kBandHeight;
    for (int band = std::max(box.top - box.Height() / 4, 0) / kBandHeight; band <= last_band; ++band) {
      auto other =
          std::ranges::upper_bound(bands[band], box.CentreX(), {}, [&](int each) { return pieces[each].box.left; });
      for (; other != bands[band].end() && pieces[*other].box.left < furthest; ++other) {
        const Box& beside = pieces[*other].box;
        const auto [low, high] = std::minmax({box.Height(), beside.Height()});
        if (high > 2.2 * low || box.OverlapY(beside) < 0.6 * low) continue;
        next[at] = *other;
        furthest = beside.left;
      }
    }
  }
  return next;
}

// Two shapes of a picture often do so by chance, but three seldom.
bool ShareAnEdge(const Box& one, const Box& two, const Box& three) {
  const double slack = std::max(1.0, 0.08 * std::min({one.Height(), two.Height(), three.Height()}));
  // The middle one is held against the straight line between the others, which may slope a little.
  const double share = (two.CentreX() - one.CentreX()) / (three.CentreX() - one.CentreX());
  const double most_fall = slack + 0.1 * (three.CentreX() - one.CentreX());
  const auto in_line = [&](int Box::* edge) {
    const int fall = three.*edge - one.*edge;
    return std::abs(fall) <= most_fall && std::abs(one.*edge + share * fall - two.*edge) <= slack;
  };
  return in_line(&Box::bottom) || in_line(&Box::top);
}

// An l or an i, or one stroke of a letter whose hairlines did not print. Hatching is longer and thinner.
bool LooksLikeAStem(const Component& component) {
  const Box& box = component.box;
  return box.Height() >= 12 && box.Height() > 1.7 * box.Width() && box.Height() < 7 * box.Width() &&
         component.holes == 0 && component.ink > 0.35 * box.Width() * box.Height();
}

// Its pieces count by their heights, so that crumbs count for little.
struct PieceRow {
  int letters = 0;
  int level_triples = 0;
  int weight = 0;
  int letter_weight = 0;  // Stems too
  int level_weight = 0;

  [[nodiscard]] bool IsText() const {
    return letters >= 2 && level_triples >= 2 && 5 * letter_weight >= 2 * weight && 10 * level_weight >= 3 * weight;
  }
};

}  // namespace

bool LooksLikeALetter(const Component& component) {
  const int height = component.box.Height();
  const double stroke = static_cast<double>(component.ink) / component.runs;
  const double runs_a_row = static_cast<double>(component.runs) / height;
  const double most_runs = 2 + 3.0 * component.box.Width() / height;
  return runs_a_row >= 1.2 && runs_a_row < most_runs && stroke >= (height < 12 ? 1.3 : 1.6) &&
         component.holes <= 2 * most_runs;
}

bool IsNoisy(const Components& components) {
  constexpr std::int64_t kPixelsEach = 60;
  return kPixelsEach * std::ssize(components.All()) >
         std::int64_t{components.Page().Width()} * components.Page().Height();
}

Words FindWords(const Components& components, RowsRun rows) {
  const std::vector<Component>& all = components.All();
  const bool across = rows == RowsRun::kAcross;
  std::vector<Piece> pieces;
  for (int index = 0; index < std::ssize(all); ++index) {
    const Box box = across ? all[index].box : all[index].box.Transposed();
    if (box.Height() >= kLeastLetterHeight && box.Width() < 15 * box.Height()) pieces.push_back({box, index});
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return std::pair(piece.box.left, piece.component); });
  const std::vector<int> next = NextInRow(pieces, across ? components.Page().Height() : components.Page().Width());

  // A row is known by its last piece.
  Words words{std::vector<bool>(all.size()), std::vector<int>(all.size(), Words::kFar)};
  std::vector<PieceRow> found(pieces.size());
  std::vector<int> row_of(pieces.size());
  for (auto at = static_cast<int>(pieces.size()) - 1; at >= 0; --at) {
    row_of[at] = next[at] < 0 ? at : row_of[next[at]];
    PieceRow& row = found[row_of[at]];
    const Component& shape = all[pieces[at].component];
    const int weight = pieces[at].box.Height();
    const bool is_letter = LooksLikeALetter(shape);
    row.letters += is_letter ? 1 : 0;
    row.weight += weight;
    row.letter_weight += is_letter || (across && LooksLikeAStem(shape)) ? weight : 0;
    if (next[at] < 0) continue;
    const Piece& beside = pieces[next[at]];
    if (next[next[at]] >= 0 && ShareAnEdge(pieces[at].box, beside.box, pieces[next[next[at]]].box)) {
      ++row.level_triples;
      row.level_weight += weight;
    }
    for (const int component : {pieces[at].component, beside.component}) {
      words.gaps[component] = std::min(words.gaps[component], std::max(-beside.box.OverlapX(pieces[at].box), 0));
    }
  }
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const bool is_word = found[row_of[at]].IsText();
    words.in_word[pieces[at].component] = is_word;
    words.letters += is_word ? 1 : 0;
  }
  if (IsNoisy(components) && TextSize(components, words.in_word) < kSmallestAmidNoise) {
    words.in_word.assign(all.size(), false);
    words.letters = 0;
  }
  return words;
}

}  // namespace glyphd::reader
