#include "ocr/layout/labels.h"

#include <cmath>

#include "glyphd/encoder.h"
#include "ocr/layout/pictures.h"
#include "ocr/layout/squares.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

// Lengths are in text sizes, and amounts of ink in their squares.
constexpr double kLeastMarkInk = 0.015;
constexpr double kLeastDotInk = 0.028;
constexpr double kShortestRule = 4.5;
constexpr double kThickestRule = 0.5;
constexpr double kShortestMargin = 20;
constexpr double kTallestLetter = 6;
constexpr double kTallestInitial = 11;
constexpr double kWidestLetter = 12;
constexpr int kSmallestPage = 200;  // In pixels. An image of a letter or two has no room for anything else
constexpr std::size_t kFewestStrewn = 20;

bool IsRule(const Component& piece, double text_size) {
  const auto [breadth, length] = std::minmax({piece.box.Width(), piece.box.Height()});
  return length > kShortestRule * text_size && piece.ink < kThickestRule * text_size * length &&
         breadth < kThickestRule * text_size + 0.05 * length;
}

// Solid and about round, or as thin as a hair.
bool LooksLikeDust(const Component& piece) {
  const auto [breadth, length] = std::minmax({piece.box.Width(), piece.box.Height()});
  const bool blot = piece.holes == 0 && length < 1.8 * breadth && piece.ink > 0.55 * breadth * length &&
                    piece.runs < 1.2 * piece.box.Height();
  return blot || piece.ink < 1.6 * length;
}

class Labeller {
 public:
  Labeller(const Components& components, const Words& words)
      : components_(components),
        all_(components.All()),
        words_(words),
        shorter_side_(std::min(components.Page().Width(), components.Page().Height())),
        size_(words.letters > 0 || shorter_side_ < kSmallestPage ? TextSize(components, words.in_word)
                                                                 : std::max(12, shorter_side_ / 100)),
        near_(components.Page(), std::max(static_cast<int>(size_), 8)),
        labels_{std::vector(all_.size(), InkLabel::kText), size_} {}

  InkLabels Label() && {
    FindLoose();
    if (words_.letters > 0) LabelRulesAndMargins();
    if (words_.letters > 0 || shorter_side_ >= kSmallestPage) {
      LabelPictures(components_, words_, loose_, labels_);
      if (words_.letters > 0) LabelRowsOfMarks();
      LabelStrewnSpecks();
    }
    if (words_.letters == 0) {  // Only now can what is left be measured
      std::vector<bool> left;
      left.reserve(all_.size());
      for (const InkLabel label : labels_.of) left.push_back(label == InkLabel::kText);
      labels_.text_size = size_ = TextSize(components_, left);
      LabelRulesAndMargins();
    }
    LabelBrokenRules();
    Relabel(InkLabel::kSpeck, [&](int at) { return all_[at].ink < kLeastMarkInk * size_ * size_; });
    Relabel(InkLabel::kPicture, [&](int at) { return IsTooLarge(at); }, &labels_.pictures);
    return std::move(labels_);
  }

 private:
  struct Near {
    bool words = false;
    bool letters = false;  // Those of words, or others of their size; and further off
    bool bodies = false;   // Or anything else as high as a letter
  };

  // Gives `label` to what is still text and passes `test`.
  template <class Test>
  void Relabel(InkLabel label, Test test, std::vector<Box>* boxes = nullptr) {
    for (int at = 0; at < std::ssize(all_); ++at) {
      if (labels_.of[at] != InkLabel::kText || !test(at)) continue;
      labels_.of[at] = label;
      if (boxes != nullptr) boxes->push_back(all_[at].box);
    }
  }

  [[nodiscard]] bool IsMark(int at) const {
    return std::max(all_[at].box.Width(), all_[at].box.Height()) < kLeastBodyHeight * size_;
  }

  void FindLoose() {
    for (std::size_t at = 0; at < all_.size() && words_.letters > 0; ++at) {
      const Box& box = all_[at].box;
      if (box.Height() >= kLeastBodyHeight * size_ && box.Height() < 3 * size_) {
        near_.ForEach(near_.Under(box.Grown(3 * near_.Side(), near_.Side() / 2)),
                      [is_letter = LooksLikeALetter(all_[at])](Near& near, int, int) {
                        near.bodies = true;
                        near.letters |= is_letter;
                      });
      }
      if (words_.in_word[at])
        near_.ForEach(near_.Under(box.Grown(box.Height(), box.Height() / 2)),
                      [](Near& near, int, int) { near.words = true; });
    }
    for (const Component& piece : all_) loose_.push_back(!near_.AtCentreOf(piece.box).words);
  }

  // Unlike a dash, it has letters standing over most of its length.
  [[nodiscard]] bool IsUnderline(const Box& box) const {
    if (box.Width() < 1.2 * size_ || box.Width() < 5 * box.Height()) return false;
    int covered = 0;
    int reached = box.left;
    for (const InkRun& run :
         components_.Runs(std::max(box.top - static_cast<int>(0.8 * size_), 0), box.left, box.right)) {
      const Box& letter = all_[run.component].box;
      if (std::abs(letter.bottom - box.top) > 0.7 * size_ || letter.Height() < kLeastBodyHeight * size_) continue;
      covered += std::max(std::min(letter.right, box.right) - std::max(letter.left, reached), 0);
      reached = std::max(reached, letter.right);
    }
    return 3 * covered > 2 * box.Width();
  }

  // A black margin crumbles along its length, and along the edge of the image that it lies on.
  void LabelRulesAndMargins() {
    const Box& page = components_.Page();
    std::vector<Box> margins;
    Relabel(
        InkLabel::kMargin, [&](int at) { return IsBlackMargin(all_[at].box, page, size_) && !IsRule(all_[at], size_); },
        &margins);
    Relabel(
        InkLabel::kRule, [&](int at) { return IsRule(all_[at], size_) || IsUnderline(all_[at].box); }, &labels_.rules);
    const int fringe = shorter_side_ / 100;
    for (const Box& margin : margins) {
      const bool is_strip = margin.Width() < page.Width() / 10 || margin.Height() < page.Height() / 20;
      const Box strip = margin.Grown(static_cast<int>(size_ / 2), static_cast<int>(size_ / 2));
      Relabel(InkLabel::kMargin, [&](int at) {
        const Box& box = all_[at].box;
        return loose_[at] && ((is_strip && strip.Union(box) == strip) || page.Union(box.Grown(fringe, fringe)) != page);
      });
    }
  }

  // Three alike, level and evenly spaced.
  void LabelRowsOfMarks() {
    constexpr double kLeastPitch = 0.4;
    constexpr double kMostPitch = 5;
    Squares<std::vector<int>> marks(components_.Page(), near_.Side());
    for (int at = 0; at < std::ssize(all_); ++at) {
      if (labels_.of[at] == InkLabel::kText && IsMark(at) && all_[at].ink >= kLeastDotInk * size_ * size_)
        marks.AtCentreOf(all_[at].box).push_back(at);
    }
    const auto next = [&](int at) {
      const Box& box = all_[at].box;
      int nearest = -1;
      const Box ahead{box.right, box.top, box.right + static_cast<int>(kMostPitch * size_), box.bottom};
      marks.ForEach(marks.Under(ahead), [&](const std::vector<int>& others, int, int) {
        for (const int other : others) {
          const Box& beside = all_[other].box;
          if (beside.left > box.right && 3 * beside.OverlapY(box) >= 2 * std::max(box.Height(), beside.Height()) &&
              3 * std::abs(all_[other].ink - all_[at].ink) < all_[at].ink &&
              (nearest < 0 || beside.left < all_[nearest].box.left))
            nearest = other;
        }
      });
      return nearest;
    };
    marks.ForEach(marks.All(), [&](const std::vector<int>& firsts, int, int) {
      for (const int first : firsts) {
        const int second = next(first);
        const int third = second < 0 ? -1 : next(second);
        if (third < 0) continue;
        const double pitch = all_[second].box.CentreX() - all_[first].box.CentreX();
        if (pitch < kLeastPitch * size_ ||
            std::abs(all_[third].box.CentreX() - all_[second].box.CentreX() - pitch) > 0.12 * pitch)
          continue;
        labels_.of[first] = labels_.of[second] = labels_.of[third] = InkLabel::kMarkInRow;
      }
    });
  }

  // What is strewn over the bare paper is also strewn among the letters, and is of the same sizes there.
  void LabelStrewnSpecks() {
    constexpr int kBlock = 4;
    Squares<std::uint8_t> blocks(components_.Page(), kBlock * near_.Side());
    std::vector<std::int64_t> inks;
    Relabel(InkLabel::kSpeck, [&](int at) {
      const Component& piece = all_[at];
      const Near& near = near_.AtCentreOf(piece.box);
      const bool alone = words_.gaps[at] == Words::kFar || words_.letters == 0;
      const bool is_dust = IsMark(at) ? words_.letters == 0
                                      : alone && piece.box.Height() >= kLeastBodyHeight * size_ &&
                                            std::max(piece.box.Width(), piece.box.Height()) < 4 * size_ &&
                                            LooksLikeDust(piece);
      if (words_.letters == 0
              ? is_dust
              : loose_[at] && !near.bodies && IsMark(at) && piece.ink >= kLeastMarkInk * size_ * size_) {
        blocks.AtCentreOf(piece.box) = 1;
        inks.push_back(piece.ink);
      }
      return loose_[at] && !near.letters && is_dust;
    });
    if (inks.size() < kFewestStrewn) return;
    const std::int64_t usual = Quantile(inks, 0.9);
    if (words_.letters == 0) {  // Some specks touch, and make shapes like letters
      return Relabel(InkLabel::kSpeck, [&](int at) { return all_[at].holes == 0 && all_[at].ink <= 3 * usual; });
    }
    int bare = 0;
    int strewn = 0;
    blocks.ForEach(blocks.All(), [&](std::uint8_t has_speck, int x, int y) {
      if (near_.At(x * kBlock, y * kBlock).words || near_.At(x * kBlock, y * kBlock).bodies) return;
      ++bare;
      strewn += has_speck;
    });
    if (5 * strewn < bare) return;
    const std::int64_t most = std::min(std::ranges::max(inks), usual * 3 / 2);
    labels_.specks_like_dots = most >= kLeastDotInk * size_ * size_;
    Relabel(InkLabel::kSpeck, [&](int at) {
      return IsMark(at) && all_[at].ink <= most && (loose_[at] || all_[at].ink < kLeastDotInk * size_ * size_);
    });
  }

  // Upright rules that are dotted, dashed or worn. Stems and dots stand one above another too, but further apart, and
  // not through four lines.
  void LabelBrokenRules() {
    constexpr double kWidestPart = 0.35;
    constexpr double kWidestBreak = 0.65;
    constexpr double kShortest = 9;
    std::vector<std::vector<int>> chains;
    std::vector<std::size_t> open;
    for (int at = 0; at < std::ssize(all_); ++at) {
      const Box& box = all_[at].box;
      if (labels_.of[at] != InkLabel::kText || all_[at].ink < kLeastMarkInk * size_ * size_ ||
          box.Width() > kWidestPart * size_ + 0.03 * box.Height())
        continue;
      const auto last = [&](std::size_t chain) { return all_[chains[chain].back()].box; };
      std::erase_if(open, [&](std::size_t chain) { return box.top - last(chain).bottom > kWidestBreak * size_; });
      auto above = std::ranges::find_if(open, [&](std::size_t chain) {
        return box.top >= last(chain).bottom &&
               std::abs(box.CentreX() - last(chain).CentreX()) <= 0.1 * size_ + 0.04 * (box.bottom - last(chain).top);
      });
      if (above == open.end()) {
        above = open.insert(above, chains.size());
        chains.emplace_back();
      }
      chains[*above].push_back(at);
    }
    for (const std::vector<int>& chain : chains) {
      const Box rule = all_[chain.front()].box.Union(all_[chain.back()].box);
      if (chain.size() < 5 || rule.Height() < kShortest * size_) continue;
      labels_.rules.push_back(rule);
      for (const int at : chain) labels_.of[at] = InkLabel::kRule;
    }
  }

  // A title's letters, a plain initial and a word whose letters all touch are left for matching.
  [[nodiscard]] bool IsTooLarge(int at) const {
    const Box& box = all_[at].box;
    if (std::max(box.Width(), box.Height()) > kMaxGlyphSide / 2) return true;
    if (box.Height() <= kTallestLetter * size_ && box.Width() <= kWidestLetter * size_) return false;
    const bool is_initial =
        box.Height() < kTallestInitial * size_ && box.Width() < 1.5 * box.Height() && all_[at].holes <= 2;
    return !LooksLikeALetter(all_[at]) || !(words_.in_word[at] || is_initial);
  }

  const Components& components_;
  const std::vector<Component>& all_;
  const Words& words_;
  int shorter_side_;
  double size_;
  Squares<Near> near_;
  std::vector<bool> loose_;  // Far from any word
  InkLabels labels_;
};

}  // namespace

bool IsBlackMargin(const Box& box, const Box& page, double text_size) {
  return LiesAlongEdge(box, page) && box.Height() + box.Width() >= kShortestMargin * text_size;
}

InkLabels LabelInk(const Components& components, const Words& words) { return Labeller(components, words).Label(); }

}  // namespace glyphd::reader
