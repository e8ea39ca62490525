#include "ocr/layout/pictures.h"

#include "ocr/layout/squares.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// A square's side is the text size.
constexpr double kDarkShare = 0.08;  // Of its area, in ink
constexpr int kFewestDarkSquares = 24;
constexpr int kNarrowestPicture = 5;
constexpr int kLargestInitial = 9;
constexpr int kMostPiecesOfInitial = 8;

struct Square {
  int ink = 0;  // These two count only what may be part of a picture
  int pieces = 0;
  bool seen = false;
  bool in_picture = false;
};

class PictureFinder {
 public:
  PictureFinder(const Components& components, const Words& words, const std::vector<bool>& loose, InkLabels& labels)
      : components_(components),
        words_(words),
        loose_(loose),
        labels_(labels),
        size_(labels.text_size),
        side_(std::max(static_cast<int>(size_), 8)),
        squares_(components.Page(), side_),
        pictorial_(loose.size()) {}

  void Label() {
    for (int index = 0; index < std::ssize(pictorial_); ++index) {
      if (!MayBePicture(index)) continue;
      pictorial_[index] = true;
      ++squares_.AtCentreOf(components_.All()[index].box).pieces;
      for (const InkRun& run : components_.RunsOf(index)) {
        for (int x = run.left / side_; x * side_ < run.right; ++x)
          squares_.At(x, run.y / side_).ink += std::min(run.right, (x + 1) * side_) - std::max(run.left, x * side_);
      }
    }
    std::vector<int> counts;
    squares_.ForEach(squares_.All(), [&](const Square& square, int, int) {
      if (!IsDark(square)) counts.push_back(square.pieces);
    });
    const int busy = 3 + 3 * Quantile(counts, 0.7);  // Far busier than the paper is
    squares_.ForEach(squares_.All(), [&](const Square& square, int x, int y) {
      if (IsDark(square) && !square.seen) Grow(x, y, busy);
    });
  }

 private:
  [[nodiscard]] bool IsDark(const Square& square) const { return square.ink > kDarkShare * side_ * side_; }

  [[nodiscard]] bool MayBePicture(int index) const {
    const Component& piece = components_.All()[index];
    const int breadth = std::min(piece.box.Width(), piece.box.Height());
    const Box& page = components_.Page();
    if (labels_.of[index] == InkLabel::kRule) return false;
    if (labels_.of[index] == InkLabel::kMargin)  // A dark halftone that reaches the edge is full of holes
      return breadth > std::min(page.Width(), page.Height()) / 5 && piece.holes > piece.ink / 200;
    if (breadth < kNarrowestPicture * size_) return loose_[index];
    // Frames and tables are large too, but have little ink for their box.
    return piece.ink > kDarkShare * piece.box.Width() * piece.box.Height() &&
           !(words_.in_word[index] && LooksLikeALetter(piece));
  }

  void Grow(int start_x, int start_y, int busy) {
    std::vector<Box> members;
    int dark = 0;
    int pieces = 0;
    const auto add = [&](Square& square, int x, int y) {
      if (square.seen || !(IsDark(square) || square.pieces >= busy)) return;
      square.seen = true;
      dark += IsDark(square) ? 1 : 0;
      pieces += square.pieces;
      members.push_back({x, y, x + 1, y + 1});
    };
    add(squares_.At(start_x, start_y), start_x, start_y);
    Box extent = members[0];
    for (std::size_t done = 0; done < members.size();) {
      const Box member = members[done++];
      extent = extent.Union(member);
      squares_.ForEach(member.Grown(1, 1), add);
    }
    const auto [breadth, length] = std::minmax({extent.Width(), extent.Height()});
    if (dark < std::max(kFewestDarkSquares, breadth * length / 6) || breadth < kNarrowestPicture) return;
    if ((pieces < kMostPiecesOfInitial && length < kLargestInitial) || LiesInLines(extent)) return;
    for (const Box& member : members) squares_.At(member.left, member.top).in_picture = true;
    Take(extent.Grown(1, 1));
  }

  // Print in which no word was found, being worn, of another script or a table, still has paper between its lines.
  [[nodiscard]] bool LiesInLines(const Box& extent) const {
    const int strip = 10 * side_;  // Narrow enough for lines that slope
    const int end = std::min(extent.bottom * side_, components_.Page().bottom);
    const double tallest = (words_.letters > 0 ? 3.5 : 8) * size_;
    std::int64_t total = 0;
    std::int64_t in_lines = 0;
    for (int left = extent.left * side_; left < extent.right * side_; left += strip) {
      std::int64_t band = 0;
      for (int y = extent.top * side_, top = y; y <= end; ++y) {
        int ink = 0;
        for (const InkRun& run : y < end ? components_.Runs(y, left, left + strip) : std::span<const InkRun>())
          ink += pictorial_[run.component] ? std::min(run.right, left + strip) - std::max(run.left, left) : 0;
        band += ink;
        if (30 * ink > strip) continue;
        total += band;
        in_lines += y - top >= 0.8 * size_ && y - top <= tallest ? band : 0;
        band = 0;
        top = y + 1;
      }
    }
    return 10 * in_lines > 7 * total;
  }

  // Text may flow around a picture or lie within a border, but what looks like a word amid a picture is chance.
  bool IsAmidPicture(const Box& under) {
    const Box around = under.Grown(2, 2);
    int count = 0;
    squares_.ForEach(around, [&](const Square& square, int, int) { count += square.in_picture ? 1 : 0; });
    return 2 * count >= around.Width() * around.Height();
  }

  void Take(const Box& extent) {
    std::optional<Box> picture;
    for (int index = 0; index < std::ssize(pictorial_); ++index) {
      const Box& box = components_.All()[index].box;
      const Box under = squares_.Under(box);
      if (2 * extent.OverlapX(under) <= under.Width() || 2 * extent.OverlapY(under) <= under.Height()) continue;
      const bool text_sized = box.Height() < 3 * size_ || words_.in_word[index];
      if (text_sized && !loose_[index] && !IsAmidPicture(under)) continue;
      picture = picture.value_or(box).Union(box);
      labels_.of[index] = InkLabel::kPicture;
    }
    if (picture) labels_.pictures.push_back(*picture);
  }

  const Components& components_;
  const Words& words_;
  const std::vector<bool>& loose_;
  InkLabels& labels_;
  double size_;
  int side_;
  Squares<Square> squares_;
  std::vector<bool> pictorial_;  // What MayBePicture said
};

}  // namespace

void LabelPictures(const Components& components, const Words& words, const std::vector<bool>& loose,
                   InkLabels& labels) {
  PictureFinder(components, words, loose, labels).Label();
}

}  // namespace glyphd::reader
