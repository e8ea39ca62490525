#include "ocr/layout/labels.h"

#include <cmath>

#include "glyphd/encoder.h"
#include "ocr/layout/rules.h"
#include "ocr/layout/squares.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// Lengths are in text sizes, and amounts of ink in their squares.
constexpr double kLeastDotInk = 0.028;
constexpr int kNearBody = 3;  // Also the height of the tallest
constexpr double kLargestDust = 4;
constexpr double kTallestLetter = 6;
constexpr double kTallestInitial = 11;
constexpr double kWidestLetter = 12;
constexpr double kLeastPitch = 0.4;  // Of a row of marks
constexpr double kMostPitch = 5;
constexpr double kPitchSlack = 0.12;

constexpr int kFewestPixels = 200;    // In pixels. An image of a letter or two has no room for anything else
constexpr int kUsualSize = 12;        // In pixels, at least, where no word shows it
constexpr double kWidestStrip = 0.1;  // Of the page: a black margin along one side
constexpr std::size_t kFewestStrewn = 20;
constexpr double kStrewnShare = 0.2;  // Of the blocks of bare paper,
constexpr int kBlockSide = 4;         // in text sizes

// Solid and about round, or as thin as a hair.
bool LooksLikeDust(const Component& piece) {
  constexpr double kLongestBlot = 1.8;
  constexpr double kBlotDensity = 0.55;
  return piece.ink < kThinnestStroke * piece.Length() ||
         (piece.holes == 0 && piece.Length() < kLongestBlot * piece.Breadth() && piece.Density() > kBlotDensity &&
          piece.runs < kLeastStrokes * piece.box.Height());
}

class Labeller {
 public:
  Labeller(const Components& components, const Words& words)
      : components_(components),
        all_(components.All()),
        words_(words),
        worded_(!words.letters.empty()),
        shorter_side_(std::min(components.Page().Width(), components.Page().Height())),
        size_(worded_ || shorter_side_ < kFewestPixels ? TextSize(components, words.letters)
                                                       : std::max(kUsualSize, shorter_side_ / 100)),
        near_(components.Page(), size_),
        labels_{std::vector(all_.size(), InkLabel::kText), size_} {}

  InkLabels Label() && {
    FindLoose();
    if (worded_) LabelRulesAndMargins();
    if (worded_ || shorter_side_ >= kFewestPixels) {
      LabelPictures(components_, words_, labels_);
      if (worded_) LabelRowsOfMarks();
      LabelStrewnSpecks();
    }
    if (!worded_) {  // Only now can what is left be measured
      labels_.text_size = size_ = TextSize(components_, Relabel(InkLabel::kText, [](int) { return true; }));
      LabelRulesAndMargins();
    }
    Relabel(InkLabel::kSpeck, [&](int at) { return !HasInk(at, kLeastMarkInk); });
    for (const int at : Relabel(InkLabel::kPicture, [&](int each) { return IsTooLarge(each); }))
      labels_.pictures.push_back(all_[at].box);
    return std::move(labels_);
  }

 private:
  struct Near {
    bool words = false;
    bool letters = false;  // Those of words, or others of their size; and further off
    bool bodies = false;   // Or anything else as high as a letter
  };

  // Gives `label` to what is still text and passes `test`, and returns that.
  std::vector<int> Relabel(InkLabel label, const auto& test) {
    std::vector<int> passed;
    for (int at = 0; at < std::ssize(all_); ++at) {
      if (labels_.of[at] == InkLabel::kText && test(at)) labels_.of[passed.emplace_back(at)] = label;
    }
    return passed;
  }

  [[nodiscard]] bool IsMark(int at) const { return all_[at].Length() < kLeastBodyHeight * size_; }
  [[nodiscard]] bool IsBody(int at) const { return all_[at].box.Height() >= kLeastBodyHeight * size_; }
  [[nodiscard]] bool HasInk(int at, double least) const { return all_[at].ink >= least * size_ * size_; }

  void FindLoose() {
    for (int at = 0; at < std::ssize(all_) && worded_; ++at) {
      const Box& box = all_[at].box;
      if (IsBody(at) && box.Height() < kNearBody * size_) {
        near_.ForEach(near_.Under(box.Grown(kNearBody * near_.Side(), near_.Side() / 2)),
                      [is_letter = LooksLikeALetter(all_[at])](Near& near, int, int) {
                        near = {near.words, near.letters || is_letter, true};
                      });
      }
      if (words_.in_word[at])
        near_.ForEach(near_.Under(box.Grown(box.Height(), box.Height() / 2)),
                      [](Near& near, int, int) { near.words = true; });
    }
    for (const Component& piece : all_) labels_.loose.push_back(!near_.AtCentreOf(piece.box).words);
  }

  // A black margin crumbles along its length, and along the edge of the image that it lies on.
  void LabelRulesAndMargins() {
    for (const std::vector<int>& parts : FindFreeRules(components_, size_)) {
      if (labels_.of[parts[0]] != InkLabel::kText) continue;
      labels_.rules.push_back(all_[parts.front()].box.Union(all_[parts.back()].box));
      for (const int at : parts) labels_.of[at] = InkLabel::kRule;
    }
    const Box& page = components_.Page();
    const Box inner = page.Grown(-shorter_side_ / 100, -shorter_side_ / 100);
    for (const int margin :
         Relabel(InkLabel::kMargin, [&](int at) { return IsBlackMargin(all_[at].box, page, size_); })) {
      const Box strip = all_[margin].box.Grown(near_.Side() / 2, near_.Side() / 2);
      const bool is_strip = all_[margin].Breadth() < kWidestStrip * shorter_side_;
      Relabel(InkLabel::kMargin, [&](int at) {
        return labels_.loose[at] && ((is_strip && strip.Holds(all_[at].box)) || !inner.Holds(all_[at].box));
      });
    }
  }

  // Three alike, level and evenly spaced.
  void LabelRowsOfMarks() {
    const std::vector<int> marks =
        Relabel(InkLabel::kText, [&](int at) { return IsMark(at) && HasInk(at, kLeastDotInk); });
    Squares<std::vector<int>> squares(components_.Page(), size_);
    for (const int at : marks) squares.AtCentreOf(all_[at].box).push_back(at);
    const auto next = [&](int at) {
      const Box& box = all_[at].box;
      int nearest = at;
      const Box ahead{box.right, box.top, box.right + static_cast<int>(kMostPitch * size_), box.bottom};
      squares.ForEach(squares.Under(ahead), [&](const std::vector<int>& others, int, int) {
        for (const int other : others) {
          const Box& beside = all_[other].box;
          if (beside.left > box.right && 3 * beside.OverlapY(box) >= 2 * std::max(box.Height(), beside.Height()) &&
              3 * std::abs(all_[other].ink - all_[at].ink) < all_[at].ink &&
              (nearest == at || beside.left < all_[nearest].box.left))
            nearest = other;
        }
      });
      return nearest;
    };
    for (const int first : marks) {
      const int second = next(first);
      const int third = next(second);
      const double pitch = all_[second].box.CentreX() - all_[first].box.CentreX();
      if (pitch >= kLeastPitch * size_ &&
          std::abs(all_[third].box.CentreX() - all_[second].box.CentreX() - pitch) <= kPitchSlack * pitch)
        labels_.of[first] = labels_.of[second] = labels_.of[third] = InkLabel::kMarkInRow;
    }
  }

  // What is strewn over the bare paper is also strewn among the letters, and is of the same sizes there.
  void LabelStrewnSpecks() {
    Squares<std::uint8_t> blocks(components_.Page(), kBlockSide * near_.Side());
    std::vector<std::int64_t> inks;
    Relabel(InkLabel::kSpeck, [&](int at) {
      const Near& near = near_.AtCentreOf(all_[at].box);
      const bool is_dust = IsMark(at) ? !worded_
                                      : (words_.gaps[at] == Words::kFar || !worded_) && IsBody(at) &&
                                            all_[at].Length() < kLargestDust * size_ && LooksLikeDust(all_[at]);
      if (worded_ ? labels_.loose[at] && !near.bodies && IsMark(at) && HasInk(at, kLeastMarkInk) : is_dust) {
        blocks.AtCentreOf(all_[at].box) = 1;
        inks.push_back(all_[at].ink);
      }
      return labels_.loose[at] && !near.letters && is_dust;
    });
    if (inks.size() < kFewestStrewn) return;
    const std::int64_t usual = Quantile(inks, 0.9);
    if (!worded_) {  // Some specks touch, and make shapes like letters
      Relabel(InkLabel::kSpeck, [&](int at) { return all_[at].holes == 0 && all_[at].ink <= 3 * usual; });
      return;
    }
    double excess = 0;
    blocks.ForEach(blocks.All(), [&](std::uint8_t has_speck, int x, int y) {
      if (const Near& near = near_.At(x * kBlockSide, y * kBlockSide); !near.words && !near.bodies)
        excess += has_speck - kStrewnShare;
    });
    if (excess < 0) return;
    const std::int64_t most = std::min(std::ranges::max(inks), usual * 3 / 2);
    labels_.specks_like_dots = most >= kLeastDotInk * size_ * size_;
    Relabel(InkLabel::kSpeck, [&](int at) {
      return IsMark(at) && all_[at].ink <= most && (labels_.loose[at] || !HasInk(at, kLeastDotInk));
    });
  }

  // A title's letters, a plain initial and a word whose letters all touch are left for matching.
  [[nodiscard]] bool IsTooLarge(int at) const {
    const Box& box = all_[at].box;
    if (all_[at].Length() > kMaxGlyphSide / 2) return true;
    if (box.Height() <= kTallestLetter * size_ && box.Width() <= kWidestLetter * size_) return false;
    const bool is_initial =
        box.Height() < kTallestInitial * size_ && 2 * box.Width() < 3 * box.Height() && all_[at].holes <= 2;
    return !LooksLikeALetter(all_[at]) || !(words_.in_word[at] || is_initial);
  }

  const Components& components_;
  const std::vector<Component>& all_;
  const Words& words_;
  bool worded_;
  int shorter_side_;
  double size_;
  Squares<Near> near_;
  InkLabels labels_;
};

}  // namespace

InkLabels LabelInk(const Components& components, const Words& words) { return Labeller(components, words).Label(); }

}  // namespace glyphd::reader
