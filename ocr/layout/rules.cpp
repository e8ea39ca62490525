#include "ocr/layout/rules.h"

#include <leptonica/allheaders.h>

#include <cmath>
#include <functional>

#include "ocr/layout/labels.h"

namespace glyphd::reader {
namespace {

// One component on its own. To find upright rules as it finds level ones, it is transposed.
class Cutout {
 public:
  Cutout(const Components& components, int component)
      : box_(components.All()[component].box), bits_(components.CutOut(component)) {
    Point();
  }

  void Transpose() {
    bits_ = OwnImage(pixRotateOrth(bits_.get(), 1));
    pixFlipLR(bits_.get(), bits_.get());
    box_ = box_.Transposed();
    transposed_ = !transposed_;
    Point();
  }

  // The strokes that are made of straight stretches of at least `length`: level ones, or also those that slant by up
  // to 45 degrees.
  [[nodiscard]] Components LongStrokes(int length, bool slanting) const {
    constexpr int kSlopes = 16;  // Each way
    const Image strokes = OwnImage(pixOpenBrick(nullptr, bits_.get(), length, 1));
    if (!slanting) return Components(*strokes);
    const Components ink(*bits_);
    for (const InkRun& run : ink.RunsOf(0)) {
      for (int start = run.left; start < run.right; ++start) {
        for (int slope = -kSlopes; slope <= kSlopes; ++slope) {
          const auto y = [&](int x) { return run.y + slope * x / kSlopes - slope * start / kSlopes; };
          const auto is_ink = [&](int x) { return x >= 0 && x < box_.Width() && InkFrom(x, y(x), 1, 1) == 1; };
          int end = start;
          while (!is_ink(start - 1) && is_ink(end)) ++end;
          for (int x = start; x < end && end - start >= length; ++x) pixSetPixel(strokes.get(), x, y(x), 1);
        }
      }
    }
    return Components(*strokes);
  }

  // How many pixels of ink follow one another from (x, y), going up or down by `step`.
  [[nodiscard]] int InkFrom(int x, int y, int step, int most) const {
    int count = 0;
    for (; count < most && y >= 0 && y < box_.Height() && GET_DATA_BIT(data_ + y * words_, x) != 0; y += step) ++count;
    return count;
  }

  [[nodiscard]] Box OnPage(const Box& part) const {
    const Box moved{part.left + box_.left, part.top + box_.top, part.right + box_.left, part.bottom + box_.top};
    return transposed_ ? moved.Transposed() : moved;
  }

 private:
  void Point() {
    data_ = pixGetData(bits_.get());
    words_ = pixGetWpl(bits_.get());
  }

  Box box_;
  Image bits_;
  bool transposed_ = false;
  l_uint32* data_ = nullptr;
  std::ptrdiff_t words_ = 0;
};

// One column of pixels of a rule, and how much ink adjoins it.
struct Slice {
  int top = 1 << 30;
  int bottom = 0;
  int above = 0;
  int below = 0;
};

std::vector<Slice> SlicesOf(const Components& strokes, int stroke, const Cutout& cutout, int reach) {
  const Box& box = strokes.All()[stroke].box;
  std::vector<Slice> slices(box.Width());
  for (const InkRun& run : strokes.RunsOf(stroke)) {
    for (int x = run.left; x < run.right; ++x) {
      Slice& slice = slices[x - box.left];
      slice.top = std::min(slice.top, run.y);
      slice.bottom = run.y + 1;
    }
  }
  for (int x = box.left; x < box.right; ++x) {
    Slice& slice = slices[x - box.left];
    slice.above = cutout.InkFrom(x, slice.top - 1, -1, reach);
    slice.below = cutout.InkFrom(x, slice.bottom, 1, reach);
  }
  return slices;
}

// Whether another letter stands on the stroke, which is then no part of a letter.
bool BearsALetter(const Components& components, int component, const Box& stroke, double text_size) {
  const int y = std::max(stroke.top - static_cast<int>(0.6 * text_size), 0);
  return std::ranges::any_of(components.Runs(y, stroke.left, stroke.right), [&](const InkRun& run) {
    const Box& box = components.All()[run.component].box;
    return run.component != component && box.Height() >= kLeastBodyHeight * text_size &&
           box.OverlapX(stroke) > 0.9 * box.Width() && box.bottom <= stroke.bottom &&
           2 * box.OverlapY(components.All()[component].box) > box.Height();
  });
}

// Says which of a level rule's pixels to erase, and which to leave to the letters that cross or touch it.
class RuleEraser {
 public:
  RuleEraser(std::vector<Slice> slices, double text_size)
      : slices_(std::move(slices)),
        size_(text_size),
        ragged_(std::max(1, static_cast<int>(text_size / 25))),
        stroke_(std::max(2, static_cast<int>(std::lround(0.11 * text_size)))) {
    const auto touched = [&](const Slice& slice) { return slice.above > ragged_; };
    stood_on_ = std::ranges::count_if(slices_, touched) > 0.3 * static_cast<double>(slices_.size());
  }

  // The rows to erase in the column `at`, from the first up to the second.
  [[nodiscard]] std::pair<int, int> Erased(int at) const {
    const Slice& slice = slices_[at];
    const bool above = slice.above > ragged_;
    const bool below = slice.below > ragged_;
    if (!above && !below) {
      if (!stood_on_ && HidesATail(at)) return {slice.top - slice.above, slice.bottom - stroke_};
      return {slice.top - slice.above, slice.bottom + slice.below};
    }
    // A stroke may cross at a slant.
    const int slant = (slice.bottom - slice.top + 1) / 2;
    const auto goes_on = [&](const Slice& other) { return (above ? other.below : other.above) > ragged_; };
    if (Any(at - slant, at + slant, goes_on) && std::max(slice.above, slice.below) > stroke_) return {0, 0};
    if (above && below) return {0, 0};
    if (below) return {slice.top - slice.above, slice.bottom - std::max(stroke_ - slice.below, 0)};
    // Where a few tails end in the rule, they keep their share of it. Letters that stand on it have none.
    return {stood_on_ ? slice.top : slice.top + stroke_, slice.bottom + slice.below};
  }

 private:
  template <typename Test>
  [[nodiscard]] bool Any(int first, int last, Test test) const {
    return std::any_of(slices_.begin() + std::max(first, 0),
                       slices_.begin() + std::min<std::ptrdiff_t>(last + 1, std::ssize(slices_)), test);
  }

  // As that of a g, between the tip of its hook on the left and its stem on the right.
  [[nodiscard]] bool HidesATail(int at) const {
    const auto reach = static_cast<int>(0.6 * size_);
    const auto is_tall = [&](const Slice& slice) { return slice.above > 0.2 * size_; };
    return Any(at - reach, at, [&](const Slice& slice) { return slice.above > ragged_; }) &&
           !Any(at - reach, at, is_tall) && Any(at, at + reach, is_tall);
  }

  std::vector<Slice> slices_;
  double size_;
  int ragged_;  // So much ink on a rule's edge is its own
  int stroke_;  // The thickness of a letter's level strokes
  bool stood_on_ = false;
};

struct Lifting {
  std::vector<Box> rules;
  std::vector<Box> erased;
  std::int64_t ink = 0;
  bool frees_anything = false;
};

void FindRules(const Cutout& cutout, double text_size, bool slanting, const std::function<bool(const Box&)>& is_long,
               Lifting& lifting) {
  const Components strokes = cutout.LongStrokes(static_cast<int>((slanting ? 1.7 : 1.3) * text_size) | 1, slanting);
  const auto reach = static_cast<int>(0.4 * text_size);
  for (int stroke = 0; stroke < std::ssize(strokes.All()); ++stroke) {
    const Component& rule = strokes.All()[stroke];
    if (rule.ink > 0.35 * text_size * rule.box.Width() || !is_long(cutout.OnPage(rule.box))) continue;
    std::vector<Slice> slices = SlicesOf(strokes, stroke, cutout, reach);
    lifting.frees_anything |=
        std::ranges::any_of(slices, [&](const Slice& slice) { return std::max(slice.above, slice.below) == reach; });
    const RuleEraser eraser(std::move(slices), text_size);
    for (int x = rule.box.left; x < rule.box.right; ++x) {
      const auto [top, bottom] = eraser.Erased(x - rule.box.left);
      if (top < bottom) lifting.erased.push_back(cutout.OnPage({x, top, x + 1, bottom}));
    }
    lifting.rules.push_back(cutout.OnPage(rule.box));
    lifting.ink += rule.ink;
  }
}

bool MayHoldRules(const Component& piece, const Box& page, double text_size) {
  const auto [breadth, length] = std::minmax({piece.box.Width(), piece.box.Height()});
  if (breadth < 0.5 * text_size || (piece.box.Width() < 2 * text_size && length < 6 * text_size)) return false;
  return !IsBlackMargin(piece.box, page, text_size) || piece.box.Height() < 3 * text_size;
}

}  // namespace

std::vector<Box> LiftRules(const Components& components, double text_size, Pix& ink) {
  std::vector<Box> rules;
  for (int index = 0; index < std::ssize(components.All()); ++index) {
    const Component& piece = components.All()[index];
    const auto is_long_run = [&](const InkRun& run) { return run.right - run.left >= 1.3 * text_size; };
    const bool tall = piece.box.Height() >= 6 * text_size;
    if (!MayHoldRules(piece, components.Page(), text_size) ||
        !(tall || std::ranges::any_of(components.RunsOf(index), is_long_run)))
      continue;
    const auto is_long_level = [&](const Box& rule) {
      return rule.Width() > 5 * text_size ||
             (rule.Width() > 2 * text_size && BearsALetter(components, index, rule, text_size));
    };
    const auto lift = [&](bool slanting) {
      Cutout cutout(components, index);
      Lifting lifting;
      FindRules(cutout, text_size, slanting, is_long_level, lifting);
      if (!tall) return lifting;
      cutout.Transpose();
      FindRules(cutout, text_size, slanting, [&](const Box& rule) { return rule.Height() >= 6 * text_size; }, lifting);
      return lifting;
    };
    // A drawing has straight lines too, but far more besides. A stroke of a pen has little ink for its box.
    Lifting lifting = lift(false);
    const bool sparse = piece.ink < 0.15 * piece.box.Width() * piece.box.Height();
    const bool by_pen = sparse && piece.box.Height() > 3 * text_size && 2 * lifting.ink < piece.ink;
    if (by_pen) lifting = lift(true);
    if (!lifting.frees_anything || lifting.ink < (by_pen ? 0.25 : tall ? 0.5 : 0.1) * static_cast<double>(piece.ink))
      continue;
    for (const Box& part : lifting.erased) {
      pixRasterop(&ink, part.left, part.top, part.Width(), part.Height(), PIX_CLR, nullptr, 0, 0);
    }
    if (by_pen)
      lifting.rules.assign(1,
                           {piece.box.left, piece.box.top, piece.box.left + 1, piece.box.top + 1});  // It parts nothing
    rules.insert(rules.end(), lifting.rules.begin(), lifting.rules.end());
  }
  return rules;
}

}  // namespace glyphd::reader
