#include "ocr/layout/strays.h"

#include <cmath>

#include "ocr/layout/lines.h"

namespace glyphd::reader {
namespace {

// `is_stray(piece, letters, rise)` is asked of each mark; `rise` is how far its foot is above the baseline, in text
// sizes.
template <typename Test>
std::size_t RemoveMarks(LayoutLine& line, double text_size, Test is_stray) {
  std::vector<Box> letters;
  for (const Piece& piece : line.pieces) {
    if (IsBodyPiece(piece, text_size)) letters.push_back(piece.box);
  }
  if (letters.empty()) return 0;
  return std::erase_if(line.pieces, [&](const Piece& piece) {
    return !IsBodyPiece(piece, text_size) &&
           is_stray(piece, letters, (*line.baseline.At(piece.box.CentreX()) - piece.box.bottom) / text_size);
  });
}

}  // namespace

std::size_t RemoveUnderlines(LayoutLine& line, double text_size) {
  return RemoveMarks(line, text_size, [&](const Piece& mark, const std::vector<Box>& letters, double rise) {
    const Box& box = mark.box;
    if (rise > -0.1 || box.Width() < 1.2 * text_size || box.Width() < 5 * box.Height()) return false;
    int covered = 0;
    for (const Box& letter : letters) covered += std::max(letter.OverlapX(box), 0);
    return 2 * covered > box.Width();
  });
}

std::size_t RemoveSpeckle(LayoutLine& line, const Components& components, std::int64_t most_ink, double text_size) {
  return RemoveMarks(line, text_size, [&](const Piece& mark, const std::vector<Box>& letters, double rise) {
    if (components.All()[mark.component].ink > most_ink) return false;
    const Box& box = mark.box;
    const auto any = [&](auto test) { return std::ranges::any_of(letters, test); };
    const bool is_dot = any([&](const Box& letter) {
      const int gap = letter.top - box.bottom;
      return letter.OverlapX(box) > 0.7 * box.Width() && gap > 0 && gap < 0.4 * text_size && rise < 1.45;
    });
    const bool ends_a_word = any([&](const Box& letter) {
                               return letter.right < box.CentreX() && box.left - letter.right < 0.5 * text_size;
                             }) &&
                             !any([&](const Box& letter) {
                               return letter.right > box.CentreX() && letter.left < box.right + 0.4 * text_size;
                             });
    const bool is_stop = ends_a_word && (std::abs(rise) < 0.12 || std::abs(rise - 0.7) < 0.15 ||
                                         (rise < 0 && box.Height() > 1.3 * box.Width()));
    return !is_dot && !is_stop;
  });
}

}  // namespace glyphd::reader
