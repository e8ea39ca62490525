#include "ocr/layout/clutter.h"

#include <cmath>
#include <utility>

#include "ocr/layout/sorting.h"

namespace glyphd::reader {
namespace {

// The page in squares of one text size.
template <typename Value>
class Squares {
 public:
  Squares(const Box& page, int side)
      : side_(side),
        all_{0, 0, page.right / side + 1, page.bottom / side + 1},
        values_(static_cast<std::size_t>(all_.right) * all_.bottom) {}

  [[nodiscard]] const Box& All() const { return all_; }
  Value& At(int x, int y) { return values_[static_cast<std::size_t>(y) * all_.right + x]; }
  Value& AtCentreOf(const Box& box) {
    return At((box.left + box.right) / 2 / side_, (box.top + box.bottom) / 2 / side_);
  }
  [[nodiscard]] Box Under(const Box& box) const {
    return {box.left / side_, box.top / side_, (box.right - 1) / side_ + 1, (box.bottom - 1) / side_ + 1};
  }

  // Calls visit(value, x, y) for those of `squares` that are on the page.
  template <typename Visitor>
  void ForEach(const Box& squares, Visitor visit) {
    for (int y = std::max(squares.top, 0); y < std::min(squares.bottom, all_.bottom); ++y) {
      for (int x = std::max(squares.left, 0); x < std::min(squares.right, all_.right); ++x) visit(At(x, y), x, y);
    }
  }

 private:
  int side_;
  Box all_;
  std::vector<Value> values_;
};

struct Square {
  bool near_words = false;
  bool near_letters = false;  // Those of words, or others of their size; and further off
  bool near_stems = false;    // Or anything else as high as a letter
  bool in_picture = false;
  bool by_picture = false;  // Within the box around one
  bool seen = false;
  int ink = 0;  // These three count only what is neither text nor a margin
  int pieces = 0;
  int specks = 0;  // Among the pieces
};

// Solid and about round, or as thin as a hair.
bool LooksLikeDust(const Component& piece) {
  const auto [breadth, length] = std::minmax({piece.box.Width(), piece.box.Height()});
  const auto ink = static_cast<double>(piece.ink);
  const bool blot = piece.holes == 0 && length < 1.8 * breadth && ink > 0.55 * breadth * length &&
                    piece.runs < 1.2 * piece.box.Height();
  return blot || ink < 1.6 * length;
}

class ClutterFinder {
 public:
  ClutterFinder(const Components& components, const Words& words)
      : components_(components),
        all_(components.All()),
        words_(words),
        size_(words.letters > 0 ? SizeOfWords(components, words) : std::max(12, ShorterSide() / 100)),
        side_(std::max(static_cast<int>(size_), 8)),
        squares_(components.Page(), side_),
        taken_(all_.size()),
        pictorial_(all_.size()) {
    for (std::size_t index = 0; index < all_.size(); ++index) {
      const Box& box = all_[index].box;
      if (IsNarrow(box) && IsBlackMargin(box, components.Page(), size_) && all_[index].ink > 0.5 * size_ * box.Height())
        shadows_.push_back(box);
      if (words.letters > 0 && box.Height() >= kLeastBodyHeight * size_ && box.Height() < 3 * size_) {
        squares_.ForEach(squares_.Under(box.Grown(3 * side_, side_ / 2)),
                         [is_letter = LooksLikeALetter(all_[index])](Square& square, int, int) {
                           square.near_stems = true;
                           square.near_letters |= is_letter;
                         });
      }
      if (!words.hold[index]) continue;
      squares_.ForEach(squares_.Under(box.Grown(box.Height(), box.Height() / 2)),
                       [](Square& square, int, int) { square.near_words = true; });
    }
  }

  Clutter Find() && {
    // An image of a letter or two has no words, and no room for anything else.
    if (words_.letters == 0 && ShorterSide() < 200) return {};
    Weigh();
    FindPictures();
    TakePictures();
    if (words_.letters > 0) TakeSpeckle();
    TakeDust();
    if (words_.letters == 0) TakeClumps();
    return std::move(clutter_);
  }

 private:
  [[nodiscard]] int ShorterSide() const { return std::min(components_.Page().Width(), components_.Page().Height()); }

  bool IsLoose(int index) {
    return !taken_[index] && !words_.hold[index] && !squares_.AtCentreOf(all_[index].box).near_words;
  }

  [[nodiscard]] bool IsLarge(const Box& box) const {
    return box.Height() > 4 * size_ && box.Width() > 4 * size_ &&
           (box.Height() > 6 * size_ || box.Width() > 12 * size_);
  }

  [[nodiscard]] bool IsNarrow(const Box& box) const { return box.Width() < components_.Page().Width() / 10; }

  bool MayBePicture(int index) {
    const Component& piece = all_[index];
    const Box& box = piece.box;
    if (IsBlackMargin(box, components_.Page(), size_)) {
      return std::min(box.Width(), box.Height()) > ShorterSide() / 5 && piece.holes > piece.ink / 200;
    }
    const auto goes_with = [&](const Box& shadow) { return IsNarrow(box) && shadow.OverlapX(box) > -size_; };
    if (std::ranges::any_of(shadows_, goes_with)) return false;
    // Frames, tables and underlined words are long too, but have little ink for their box.
    if (IsLarge(box))
      return piece.ink > 0.08 * box.Width() * box.Height() && !(words_.hold[index] && LooksLikeALetter(piece));
    return IsLoose(index);
  }

  void Weigh() {
    for (int index = 0; index < std::ssize(all_); ++index) {
      if (!MayBePicture(index)) continue;
      pictorial_[index] = true;
      Square& centre = squares_.AtCentreOf(all_[index].box);
      ++centre.pieces;
      centre.specks += all_[index].ink < kLeastMarkInk * size_ * size_ ? 1 : 0;
      for (const InkRun& run : components_.RunsOf(index)) {
        for (int x = run.left / side_; x * side_ < run.right; ++x) {
          squares_.At(x, run.y / side_).ink += std::min(run.right, (x + 1) * side_) - std::max(run.left, x * side_);
        }
      }
    }
  }

  // A picture is a stretch of squares that are dark, or are far busier than the paper is.
  void FindPictures() {
    std::vector<int> counts{0};
    squares_.ForEach(squares_.All(), [&](const Square& square, int, int) {
      if (!square.near_words && !IsDark(square)) counts.push_back(square.pieces);
    });
    std::ranges::nth_element(counts, counts.begin() + std::ssize(counts) / 2);
    const int busy = 3 + 3 * counts[counts.size() / 2];
    squares_.ForEach(squares_.All(), [&](const Square& square, int x, int y) {
      if (IsDark(square) && !square.seen) GrowPicture(x, y, busy);
    });
  }

  [[nodiscard]] bool IsDark(const Square& square) const { return square.ink > 0.08 * side_ * side_; }

  void GrowPicture(int start_x, int start_y, int busy) {
    std::vector<Box> members;
    int dark = 0;
    int pieces = 0;
    int specks = 0;
    const auto add = [&](Square& square, int x, int y) {
      if (square.seen || !(IsDark(square) || square.pieces >= busy)) return;
      square.seen = true;
      dark += IsDark(square) ? 1 : 0;
      pieces += square.pieces;
      specks += square.specks;
      members.push_back({x, y, x + 1, y + 1});
    };
    add(squares_.At(start_x, start_y), start_x, start_y);
    Box extent = members[0];
    for (std::size_t done = 0; done < members.size();) {
      const Box member = members[done++];
      extent = extent.Union(member);
      squares_.ForEach(member.Grown(1, 1), add);
    }
    if (dark < 24 || std::min(extent.Width(), extent.Height()) < 5 || 6 * dark < extent.Width() * extent.Height())
      return;
    const bool is_initial = pieces - specks < 8 && specks < 40 && std::max(extent.Width(), extent.Height()) < 9;
    if (is_initial || LiesInLines(extent)) return;
    for (const Box& member : members) squares_.At(member.left, member.top).in_picture = true;
    squares_.ForEach(extent.Grown(1, 1), [](Square& square, int, int) { square.by_picture = true; });
    extents_.push_back(extent.Grown(1, 1));
  }

  // Print in which no word was found, being worn or of another script, still has paper between its lines.
  [[nodiscard]] bool LiesInLines(const Box& extent) const {
    constexpr int kStrip = 10;  // Narrow enough for lines that slope
    const int end = std::min(extent.bottom * side_, components_.Page().bottom);
    const double tallest = (words_.letters > 0 ? 3.5 : 8) * size_;
    std::int64_t total = 0;
    std::int64_t in_lines = 0;
    for (int left = extent.left * side_; left < extent.right * side_; left += kStrip * side_) {
      std::int64_t band = 0;
      for (int y = extent.top * side_, top = y; y <= end; ++y) {
        const int ink = y < end ? PictorialInk(y, left, left + kStrip * side_) : 0;
        band += ink;
        if (30 * ink > kStrip * side_) continue;
        total += band;
        in_lines += y - top >= 0.8 * size_ && y - top <= tallest ? band : 0;
        band = 0;
        top = y + 1;
      }
    }
    return 10 * in_lines > 7 * total;
  }

  [[nodiscard]] int PictorialInk(int y, int left, int right) const {
    int ink = 0;
    for (const InkRun& run : components_.Runs(y, left, right)) {
      ink += pictorial_[run.component] ? std::min(run.right, right) - std::max(run.left, left) : 0;
    }
    return ink;
  }

  // Text may flow around a picture or lie within a border, but what looks like a word amid a picture is chance.
  bool IsAmidPicture(const Box& box) {
    const Box around = squares_.Under(box).Grown(2, 2);
    int count = 0;
    squares_.ForEach(around, [&](const Square& square, int, int) { count += square.in_picture ? 1 : 0; });
    return 5 * count >= 2 * around.Width() * around.Height();
  }

  void TakePictures() {
    std::vector<Box> boxes(extents_.size());
    for (int index = 0; index < std::ssize(all_); ++index) {
      const Box& box = all_[index].box;
      if (!squares_.AtCentreOf(box).by_picture) continue;
      const bool text_sized = box.Height() < 3 * size_ || words_.hold[index];
      if (!(IsLoose(index) || !text_sized || IsAmidPicture(box))) continue;
      const Box under = squares_.Under(box);
      const auto holder = std::ranges::find_if(extents_, [&](const Box& extent) {
        return 2 * extent.OverlapX(under) > under.Width() && 2 * extent.OverlapY(under) > under.Height();
      });
      if (holder == extents_.end()) continue;
      Box& picture = boxes[holder - extents_.begin()];
      picture = picture.Width() == 0 ? box : picture.Union(box);
      Take(index, clutter_.in_pictures);
    }
    std::ranges::copy_if(boxes, std::back_inserter(clutter_.pictures), [](const Box& box) { return box.Width() > 0; });
  }

  // What is strewn over the bare paper is also strewn among the letters, and is of the same sizes there.
  void TakeSpeckle() {
    constexpr int kBlock = 4;
    Squares<std::uint8_t> blocks(components_.Page(), kBlock * side_);
    std::vector<std::int64_t> inks;
    for (int index = 0; index < std::ssize(all_); ++index) {
      const Component& piece = all_[index];
      if (!IsLoose(index) || !IsMark(piece) || piece.ink < kLeastMarkInk * size_ * size_) continue;
      if (squares_.AtCentreOf(piece.box).near_stems) continue;  // Perhaps a fragment, in a line too worn for words
      blocks.AtCentreOf(piece.box) = 1;
      inks.push_back(piece.ink);
    }
    int bare = 0;
    int strewn = 0;
    blocks.ForEach(blocks.All(), [&](std::uint8_t has_speck, int x, int y) {
      const Square& square = squares_.At(x * kBlock, y * kBlock);
      if (square.near_words || square.near_stems || square.by_picture) return;
      ++bare;
      strewn += has_speck;
    });
    if (inks.size() < 20 || 5 * strewn < bare) return;
    std::ranges::sort(inks);
    const std::int64_t most = std::min(inks.back(), inks[inks.size() * 9 / 10] * 3 / 2);
    const double least_dot = 0.028 * size_ * size_;
    if (most >= least_dot) clutter_.doubtful_ink = most;
    for (int index = 0; index < std::ssize(all_); ++index) {
      const Component& piece = all_[index];
      if (taken_[index] || !IsMark(piece) || piece.ink > most) continue;
      if (piece.ink < least_dot || IsLoose(index)) Take(index, clutter_.speckle);
    }
  }

  [[nodiscard]] bool IsMark(const Component& piece) const {
    return std::max(piece.box.Width(), piece.box.Height()) < kLeastBodyHeight * size_;
  }

  // Beside words, what is smaller than a letter is left for the lines to claim.
  void TakeDust() {
    for (int index = 0; index < std::ssize(all_); ++index) {
      const Component& piece = all_[index];
      if (!IsLoose(index) || squares_.AtCentreOf(piece.box).near_letters) continue;
      const bool small = piece.box.Height() < kLeastBodyHeight * size_;
      const bool alone = words_.gaps[index] == Words::kFar || words_.letters == 0;
      const bool within_reach = piece.box.Height() < 4 * size_ && piece.box.Width() < 4 * size_;
      if (small ? words_.letters == 0 && IsMark(piece) : alone && within_reach && LooksLikeDust(piece))
        Take(index, clutter_.dust);
    }
  }

  // Where there is much dust and no word, some specks touch, and make shapes like letters.
  void TakeClumps() {
    std::vector<std::int64_t> inks;
    inks.reserve(clutter_.dust.size());
    for (const int index : clutter_.dust) inks.push_back(all_[index].ink);
    if (inks.size() < 20) return;
    std::ranges::sort(inks);
    for (int index = 0; index < std::ssize(all_); ++index) {
      if (!taken_[index] && all_[index].holes == 0 && all_[index].ink <= 3 * inks[inks.size() * 9 / 10])
        Take(index, clutter_.dust);
    }
    std::ranges::sort(clutter_.dust);
  }

  void Take(int index, std::vector<int>& into) {
    taken_[index] = true;
    into.push_back(index);
  }

  const Components& components_;
  const std::vector<Component>& all_;
  const Words& words_;
  double size_;
  int side_;
  Squares<Square> squares_;
  std::vector<bool> taken_;
  std::vector<bool> pictorial_;  // What MayBePicture said
  std::vector<Box> extents_;     // Of the pictures, in squares
  std::vector<Box> shadows_;     // Black margins that run down the page, as the spine of a book does
  Clutter clutter_;
};

}  // namespace

Clutter FindClutter(const Components& components, const Words& words) {
  return ClutterFinder(components, words).Find();
}

}  // namespace glyphd::reader
