#include "ocr/layout/marginal_notes.h"

#include <array>
#include <cmath>
#include <numeric>

#include "ocr/layout/lines.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr int kStepsInSize = 10;
constexpr double kMostLean = 0.025;     // Beside what the lines' slope makes it
constexpr double kMostCrossing = 0.12;  // The share of the lines that may run across the body's edge
constexpr int kFewestLines = 5;
constexpr int kFewestNoteLetters = 6;
constexpr double kWidestNotes = 0.4;    // Beside the body's width
constexpr double kLargestNotes = 0.87;  // Beside its text size

// An upright line that parts the body from one margin. `side` is 1 for the right and -1 for the left.
struct Edge {
  int side = 0;
  double lean = 0;
  double at = 0;
  double crossing = kMostCrossing;

  [[nodiscard]] double Outward(double x, const Box& box) const { return side * (x + lean * box.CentreY()); }
  [[nodiscard]] bool HasOutside(const Box& box) const { return Outward(box.CentreX(), box) > at; }
};

// Where the most lines stop at once, with some letters further out.
Edge FindEdge(std::span<const Box> letters, int side, double slope, double text_size) {
  constexpr int kInside = 2 * kStepsInSize;
  const double step = text_size / kStepsInSize;
  const Box extent = std::accumulate(letters.begin(), letters.end(), letters[0], std::mem_fn(&Box::Union));
  const double turn = std::max(step / extent.Height(), 0.001);
  const double first =
      std::min(side * extent.left, side * extent.right) - (std::abs(slope) + kMostLean) * extent.bottom - step;
  Edge best{side};
  for (int turns = -static_cast<int>(kMostLean / turn); turns * turn <= kMostLean; ++turns) {
    const Edge edge{side, slope + turns * turn};
    std::vector<int> cover;  // How many letters reach across each step, and how many begin there
    std::vector<int> begin;
    for (const Box& letter : letters) {
      const auto from =
          static_cast<std::size_t>((edge.Outward(side > 0 ? letter.left : letter.right, letter) - first) / step);
      const std::size_t end = from + static_cast<std::size_t>(letter.Width() / step);
      if (cover.size() <= end + kStepsInSize) cover.resize(end + kStepsInSize + 1), begin.resize(cover.size());
      ++begin[from];
      for (std::size_t at = from; at <= end; ++at) ++cover[at];
    }
    const auto start = std::ranges::find_if(begin, [](int count) { return count > 0; }) - begin.begin();
    const auto inmost =
        start + static_cast<std::ptrdiff_t>(static_cast<double>(std::ssize(cover) - start) / (1 + kWidestNotes));
    const int deepest = std::ranges::max(cover);
    int outside = 0;
    for (auto at = std::ssize(cover) - 1; at > std::max<std::ptrdiff_t>(inmost, kInside); --at) {
      // Ragged lines need a wide gap after the longest.
      const int beside = std::reduce(&cover[at - kInside], &cover[at]);
      const double lines = beside == 0 ? deepest / 2.0 + 2 : beside / (0.7 * kInside);
      const double crossing = (cover[at] + 0.3) / std::max(lines, 1.0);
      outside += at + kStepsInSize < std::ssize(begin) ? begin[at + kStepsInSize] : 0;
      if (outside < kFewestNoteLetters || lines < kFewestLines || crossing >= best.crossing) continue;
      auto clear = at;  // Stops and hyphens hang into the gap
      while (clear < at + 2 * kStepsInSize && clear + 1 < std::ssize(cover) && cover[clear + 1] <= cover[at]) ++clear;
      best = {side, edge.lean, first + step * static_cast<double>(at + clear + 1) / 2, crossing};
    }
  }
  return best;
}

}  // namespace

std::vector<PageColumn> TakeMarginalNotes(PageColumn& body, const Components& components, const Words& words) {
  std::vector<PageColumn> found;
  for (const int side : {-1, 1}) {
    std::vector<Box> letters;
    for (const Piece& piece : body.pieces) {
      if (words.in_word[piece.component] && piece.box.Height() > 0.4 * body.text_size) letters.push_back(piece.box);
    }
    if (letters.empty()) break;
    const Edge edge = FindEdge(letters, side, body.slope, body.text_size);
    if (edge.crossing >= kMostCrossing) continue;
    const auto size_of = [&](auto test) {
      std::vector<bool> chosen(components.All().size());
      for (const Piece& piece : body.pieces)
        chosen[piece.component] = words.in_word[piece.component] && test(piece.box);
      return TextSize(components, chosen);
    };
    const double size = size_of([&](const Box& box) { return !edge.HasOutside(box); });
    // A line that runs on into the margin, in the same type, stays whole.
    std::vector<double> long_lines;
    const auto level = [&](const Box& box) { return box.CentreY() - body.slope * box.CentreX(); };
    for (const Box& letter : letters) {
      if (std::abs(edge.Outward(letter.CentreX(), letter) - edge.at) > letter.Width() / 2.0 + size / 10) continue;
      std::array<std::vector<int>, 2> heights;  // Of its line's letters inside and outside
      for (const Box& other : letters) {
        if (std::abs(level(other) - level(letter)) < size / 2)
          heights[edge.HasOutside(other) ? 1 : 0].push_back(other.Height());
      }
      if (heights[0].size() >= kFewestNoteLetters && Quantile(heights[1], 0.15) > 0.93 * Quantile(heights[0], 0.15))
        long_lines.push_back(level(letter));
    }
    const auto in_note = [&](const Box& box) {
      return edge.HasOutside(box) &&
             std::ranges::none_of(long_lines, [&](double line) { return std::abs(level(box) - line) < size; });
    };
    PageColumn notes{body.slope, {}, size_of(in_note), RegionType::kMarginalNote};
    if (notes.text_size > kLargestNotes * size || std::ranges::count_if(letters, in_note) < kFewestNoteLetters)
      continue;
    std::ranges::copy_if(body.pieces, std::back_inserter(notes.pieces), in_note, &Piece::box);
    std::erase_if(body.pieces, [&](const Piece& piece) { return in_note(piece.box); });
    body.text_size = size;
    found.push_back(std::move(notes));
  }
  return found;
}

}  // namespace glyphd::reader
