#include "ocr/layout/turning.h"

#include <cmath>

#include "ocr/layout/lines.h"

namespace glyphd::reader {
namespace {

constexpr double kLeastSpace = 0.4;  // In text sizes

struct Votes {
  int up = 0;
  int down = 0;

  void Add(bool for_up, bool for_down) {
    up += for_up && !for_down ? 1 : 0;
    down += for_down && !for_up ? 1 : 0;
  }
  // Many votes that are nearly even say nothing of the way up, only of the script.
  [[nodiscard]] double Lead() const {
    return 3 * std::min(up, down) > 2 * std::max(up, down) ? 0 : (up - down) / std::sqrt(std::max(up + down, 1));
  }
};

void CountVotes(const LayoutLine& line, double text_size, Votes& marks, Votes& stems) {
  std::vector<int> heights;
  for (const Piece& piece : line.pieces) {
    if (IsBodyPiece(piece, text_size)) heights.push_back(piece.box.Height());
  }
  if (heights.size() < 5) return;
  std::ranges::sort(heights);
  const double size = heights[heights.size() / 4];
  const auto count = std::ssize(line.pieces);
  for (std::ptrdiff_t at = 0; at < count; ++at) {
    const Box& box = line.pieces[at].box;
    const double middle = *line.baseline.At(box.CentreX()) - size / 2;
    const double top = (middle - box.top) / size;
    const double bottom = (middle - box.bottom) / size;
    if (box.Height() >= kLeastBodyHeight * size) {
      stems.Add(top > 0.75, bottom < -0.75);
      continue;
    }
    bool on_a_letter = false;
    for (auto other = std::max<std::ptrdiff_t>(at - 2, 0); other < std::min(at + 3, count); ++other) {
      const Box& letter = line.pieces[other].box;
      on_a_letter |= letter.Height() >= kLeastBodyHeight * size && 2 * letter.OverlapX(box) > box.Width();
    }
    if (on_a_letter) {
      marks.Add(bottom > 0.5, top < -0.5);
      continue;
    }
    // Punctuation ends a word, unlike a fragment of a worn letter. Quotation marks stand higher than a comma would on a
    // page that is upside down.
    const bool space_before = at == 0 || box.left - line.pieces[at - 1].box.right > kLeastSpace * size;
    const bool space_after = at + 1 == count || line.pieces[at + 1].box.left - box.right > kLeastSpace * size;
    const double centre = (top + bottom) / 2;
    marks.Add(space_after && centre < -0.25 && centre > -0.65, space_before && centre > 0.25 && centre < 0.65);
  }
}

}  // namespace

bool LinesRunDown(const Components& components, const Words& across) {
  const auto shaped = static_cast<std::size_t>(std::ranges::count_if(components.All(), LooksLikeALetter));
  std::size_t tight = 0;
  for (std::size_t index = 0; index < across.in_word.size(); ++index) {
    tight += across.in_word[index] && 4 * across.gaps[index] < components.All()[index].box.Height() ? 1 : 0;
  }
  if (10 * tight > 7 * shaped) return false;
  const Words down = FindWords(components, RowsRun::kDown);
  int for_down = 0;
  int for_across = 0;
  for (std::size_t index = 0; index < across.in_word.size(); ++index) {
    for_down += down.in_word[index] && 3 * down.gaps[index] < 2 * across.gaps[index] ? 1 : 0;
    for_across += across.in_word[index] && 3 * across.gaps[index] < 2 * down.gaps[index] ? 1 : 0;
  }
  return for_down >= 8 && for_down > 3 * for_across;
}

Uprightness UprightnessOf(const Layout& layout) {
  Votes marks;
  Votes stems;
  for (const LayoutRegion& region : layout.regions) {
    for (const LayoutLine& line : region.lines) CountVotes(line, line.text_size, marks, stems);
  }
  return {marks.Lead(), stems.Lead()};
}

}  // namespace glyphd::reader
