#include "ocr/layout/rules.h"

#include <leptonica/allheaders.h>

#include <cmath>

#include "ocr/layout/text_size.h"

namespace glyphd::reader {
namespace {

// In text sizes.
constexpr double kShortestRule = 5;
constexpr double kShortestUpright = 6;
constexpr double kShortestUnderline = 1.3;  // Also the least that is straight within a rule,
constexpr double kStraightOfPen = 1.7;      // and within a stroke of a pen
constexpr double kThickestRule = 0.5;
constexpr double kThickestLifted = 0.35;
constexpr double kRagged = 0.04;      // So much ink on a rule's edge is its own
constexpr double kHairline = 0.11;    // The thickness of a letter's level strokes
constexpr double kLeastFreed = 0.4;   // The ink beside a rule that is worth lifting it for
constexpr double kTailWidth = 0.6;    // Of a g
constexpr double kWidestPart = 0.35;  // Of a broken rule,
constexpr double kWidestBreak = 0.65;
constexpr double kShortestBroken = 9;  // which runs through four lines, as stems that stand in line by chance do not
constexpr std::size_t kFewestParts = 5;
constexpr double kMostLean = 0.04;

constexpr double kStoodOn = 0.3;      // The share of an underline that letters touch, if they stand on it
constexpr double kPenDensity = 0.15;  // A stroke of a pen has little ink for its box
// A drawing has straight lines too, but far more besides. These are the least shares of a component's ink.
constexpr double kShareOfUnderline = 0.1;
constexpr double kShareOfPen = 0.25;
constexpr double kShareOfFrame = 0.5;

// Unlike a dash or a part of a letter, it has other letters standing over `share` of its length.
bool BearsLetters(const Components& components, int component, const Box& stroke, double text_size, double share) {
  int covered = 0;
  int reached = stroke.left;
  for (const InkRun& run : components.Runs(std::max(stroke.top - static_cast<int>(kLeastBodyHeight * text_size), 0),
                                           stroke.left, stroke.right)) {
    const Box& letter = components.All()[run.component].box;
    if (run.component == component || letter.Height() < kLeastBodyHeight * text_size ||
        std::abs(letter.bottom - stroke.top) > kLeastBodyHeight * text_size)
      continue;
    covered += std::max(std::min(letter.right, stroke.right) - std::max(letter.left, reached), 0);
    reached = std::max(reached, letter.right);
  }
  return covered > share * stroke.Width();
}

// How many pixels of ink follow one another from (x, y), going up or down by `step`.
int InkFrom(const Picture& shape, int x, int y, int step, int most) {
  int count = 0;
  if (x < 0 || x >= shape.width) return 0;
  for (; count < most && y >= 0 && y < shape.height && shape.pixels[y * shape.width + x] == 0; y += step) ++count;
  return count;
}

// The ink in straight stretches of at least `length`: level ones, or also those that slant by up to 45 degrees.
Components LongStrokes(Pix& bits, const Picture& shape, int length, bool slanting) {
  constexpr int kSlopes = 16;  // Each way
  const Image strokes = OwnImage(pixOpenBrick(nullptr, &bits, length, 1));
  for (int at = 0; slanting && at < std::ssize(shape.pixels); ++at) {
    for (int slope = -kSlopes; slope <= kSlopes && shape.pixels[at] == 0; ++slope) {
      const int start = at % shape.width;
      const auto y = [&](int x) { return at / shape.width + slope * x / kSlopes - slope * start / kSlopes; };
      int end = start;
      while (InkFrom(shape, start - 1, y(start - 1), 1, 1) == 0 && InkFrom(shape, end, y(end), 1, 1) == 1) ++end;
      for (int x = start; x < end && end - start >= length; ++x) pixSetPixel(strokes.get(), x, y(x), 1);
    }
  }
  return Components(*strokes);
}

struct Lifting {
  std::vector<Box> rules;
  std::vector<Box> erased;
  std::int64_t ink = 0;
  bool frees_anything = false;
};

// Says which of a level rule's pixels to erase, and leaves the others to the letters that cross or touch it.
void LiftRule(const Components& strokes, int stroke, const Picture& shape, double size, const auto& on_page,
              Lifting& lifting) {
  struct Column {
    int top = 1 << 30;
    int bottom = 0;
    int above = 0;  // The ink that adjoins it
    int below = 0;
  };
  const Box& box = strokes.All()[stroke].box;
  const int ragged = std::max(1, static_cast<int>(kRagged * size));
  const int hairline = std::max(2, static_cast<int>(std::lround(kHairline * size)));
  const auto reach = static_cast<int>(kLeastFreed * size);
  const auto tail = static_cast<int>(kTailWidth * size);
  std::vector<Column> columns(box.Width());
  for (const InkRun& run : strokes.RunsOf(stroke)) {
    for (int x = run.left; x < run.right; ++x) {
      const int top = std::min(columns[x - box.left].top, run.y);
      columns[x - box.left] = {top, run.y + 1, InkFrom(shape, x, top - 1, -1, reach),
                               InkFrom(shape, x, run.y + 1, 1, reach)};
    }
  }
  const auto count = [&](int first, int last, int Column::* side, int more_than) {
    return std::count_if(columns.begin() + std::max(first, 0), columns.begin() + std::min(last + 1, box.Width()),
                         [&](const Column& each) { return each.*side > more_than; });
  };
  const bool stood_on = count(0, box.Width(), &Column::above, ragged) > kStoodOn * box.Width();
  for (int at = 0; at < box.Width(); ++at) {
    const auto [top, bottom, above, below] = columns[at];
    lifting.frees_anything |= std::max(above, below) == reach;
    Box erased{box.left + at, top - above, box.left + at + 1, bottom + below};
    if (std::max(above, below) > ragged) {
      const int slant = (bottom - top + 1) / 2;  // A stroke may cross at a slant
      const bool goes_on = count(at - slant, at + slant, above > ragged ? &Column::below : &Column::above, ragged) > 0;
      if (std::min(above, below) > ragged || (goes_on && std::max(above, below) > hairline)) continue;
      if (below > ragged) erased.bottom = bottom - std::max(hairline - below, 0);
      if (above > ragged) erased.top = stood_on ? top : top + hairline;  // A few tails keep their share of the rule
    } else if (!stood_on && count(at - tail, at, &Column::above, ragged) > 0 &&
               count(at - tail, at, &Column::above, reach / 2) == 0 &&
               count(at, at + tail, &Column::above, reach / 2) > 0) {
      erased.bottom = bottom - hairline;  // It hides a tail, between the tip of a hook and a stem
    }
    if (erased.Height() > 0) lifting.erased.push_back(on_page(erased));
  }
  lifting.rules.push_back(on_page(box));
  lifting.ink += strokes.All()[stroke].ink;
}

// Upright rules are found as level ones are, in the component transposed.
Lifting LiftFrom(const Components& components, int component, double size, bool slanting) {
  const Box& box = components.All()[component].box;
  Image bits = components.CutOut(component, box);
  Lifting lifting;
  for (const bool upright : {false, true}) {
    if (upright && box.Height() < kShortestUpright * size) break;
    if (upright) bits = OwnImage(pixFlipLR(nullptr, OwnImage(pixRotateOrth(bits.get(), 1)).get()));
    const auto on_page = [&](const Box& part) { return (upright ? part.Transposed() : part).Moved(box.left, box.top); };
    const Picture shape = ToPicture(*bits);
    const auto straight = static_cast<int>((slanting ? kStraightOfPen : kShortestUnderline) * size);
    const Components strokes = LongStrokes(*bits, shape, straight | 1, slanting);
    for (int at = 0; at < std::ssize(strokes.All()); ++at) {
      const Component& rule = strokes.All()[at];
      const bool is_long = rule.box.Width() > (upright ? kShortestUpright : kShortestRule) * size ||
                           (!upright && BearsLetters(components, component, on_page(rule.box), size, kStoodOn));
      if (is_long && rule.ink <= kThickestLifted * size * rule.box.Width())
        LiftRule(strokes, at, shape, size, on_page, lifting);
    }
  }
  return lifting;
}

}  // namespace

std::vector<Box> LiftRules(const Components& components, double text_size, Pix& ink) {
  std::vector<Box> rules;
  for (int at = 0; at < std::ssize(components.All()); ++at) {
    const Component& piece = components.All()[at];
    const auto is_long = [&](const InkRun& run) { return run.right - run.left >= kShortestUnderline * text_size; };
    const bool tall = piece.box.Height() >= kShortestUpright * text_size;
    const bool in_lines = 2 * piece.box.Height() > kShortestUpright * text_size;
    if (piece.Breadth() < kThickestRule * text_size ||
        (in_lines && IsBlackMargin(piece.box, components.Page(), text_size)) ||
        !(tall || (piece.box.Width() >= 2 * text_size && std::ranges::any_of(components.RunsOf(at), is_long))))
      continue;
    Lifting lifting = LiftFrom(components, at, text_size, false);
    const bool by_pen = in_lines && piece.Density() < kPenDensity && lifting.ink < kShareOfFrame * piece.ink;
    if (by_pen) lifting = LiftFrom(components, at, text_size, true);
    const double share = by_pen ? kShareOfPen : tall ? kShareOfFrame : kShareOfUnderline;
    if (!lifting.frees_anything || lifting.ink < share * piece.ink) continue;
    for (const Box& part : lifting.erased)
      pixRasterop(&ink, part.left, part.top, part.Width(), part.Height(), PIX_CLR, nullptr, 0, 0);
    if (by_pen) lifting.rules.assign(1, Box());  // It parts nothing
    rules.insert(rules.end(), lifting.rules.begin(), lifting.rules.end());
  }
  return rules;
}

std::vector<std::vector<int>> FindFreeRules(const Components& components, double text_size) {
  const std::vector<Component>& all = components.All();
  std::vector<std::vector<int>> rules;
  std::vector<std::vector<int>> chains;  // Of thin parts, one under another
  const auto close = [&](int level) {
    std::erase_if(chains, [&](const std::vector<int>& chain) {
      const int bottom = all[chain.back()].box.bottom;
      const bool ended = level - bottom > kWidestBreak * text_size;
      if (ended && chain.size() >= kFewestParts && bottom - all[chain[0]].box.top >= kShortestBroken * text_size)
        rules.push_back(chain);
      return ended;
    });
  };
  for (int at = 0; at < std::ssize(all); ++at) {
    const Box& box = all[at].box;
    const int length = all[at].Length();
    const bool is_thin = all[at].ink < kThickestRule * text_size * length &&
                         all[at].Breadth() < kThickestRule * text_size + kMostLean * length;
    const bool is_flat = box.Width() >= kShortestUnderline * text_size && box.Width() >= kShortestRule * box.Height();
    if ((is_thin && length > kShortestRule * text_size) ||
        (is_flat && BearsLetters(components, at, box, text_size, 1 - kStoodOn))) {
      rules.push_back({at});
    } else if (all[at].ink >= kLeastMarkInk * text_size * text_size &&
               box.Width() <= kWidestPart * text_size + kMostLean * box.Height()) {
      close(box.top);
      const auto above = std::ranges::find_if(chains, [&](const std::vector<int>& chain) {
        const Box& last = all[chain.back()].box;
        return box.top >= last.bottom &&
               std::abs(box.CentreX() - last.CentreX()) <= kHairline * text_size + kMostLean * (box.bottom - last.top);
      });
      (above == chains.end() ? chains.emplace_back() : *above).push_back(at);
    }
  }
  close(1 << 30);
  return rules;
}

}  // namespace glyphd::reader
