#include "ocr/layout/sorting.h"

#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "glyphd/encoder.h"

namespace glyphd::reader {
namespace {

// How close to an edge of the page a margin comes.
int MarginReach(const Box& page) { return std::min(page.Width(), page.Height()) * 3 / 100; }

bool TouchesEdge(const Box& box, const Box& page) {
  const int near = MarginReach(page);
  return box.left <= near || box.top <= near || box.right >= page.right - near || box.bottom >= page.bottom - near;
}

bool IsMargin(const Box& box, const Box& page) {
  const int length = std::max(box.Width(), box.Height());
  return TouchesEdge(box, page) && length > std::max(200, std::min(page.Width(), page.Height()) / 4);
}

// The median height by ink, so that specks count for little; and no few components may outweigh the rest.
int HeightOfMostInk(std::vector<Component> pieces) {
  const auto large = pieces.begin() + std::min<std::ptrdiff_t>(20, std::ssize(pieces) / 10);
  std::ranges::nth_element(pieces, large, std::greater(), &Component::ink);
  const std::int64_t most = large->ink;
  std::int64_t total = 0;
  for (Component& piece : pieces) total += piece.ink = std::min(piece.ink, most);
  std::ranges::sort(pieces, {}, [](const Component& piece) { return piece.box.Height(); });
  std::int64_t so_far = 0;
  return std::ranges::find_if(pieces, [&](const Component& piece) { return 2 * (so_far += piece.ink) >= total; })
      ->box.Height();
}

// Black margins, and where they crumble: along them, and along the edges of the page that they lie on.
class Fringes {
 public:
  Fringes(const Components& components, double text_size) : page_(components.Page()), text_size_(text_size) {
    for (const Component& piece : components.All()) {
      if (!IsBlackMargin(piece.box, page_, text_size_)) continue;
      NoteEdges(piece.box);
      if (piece.box.Width() < page_.Width() / 10 || piece.box.Height() < page_.Height() / 20) strips_.push_back(piece);
    }
  }

  [[nodiscard]] bool Hold(const Box& box, bool in_a_word) const {
    if (IsBlackMargin(box, page_, text_size_)) return true;
    const auto holds = [&](const Component& strip) {
      // The box of a slanting rule reaches into the text beside it.
      const bool is_rule = strip.ink < 0.2 * text_size_ * std::max(strip.box.Width(), strip.box.Height());
      return !(is_rule && in_a_word) && box.OverlapX(strip.box) + text_size_ / 2 >= box.Width() &&
             box.OverlapY(strip.box) + text_size_ / 2 >= box.Height();
    };
    return box.left <= clear_.left || box.top <= clear_.top || box.right >= clear_.right ||
           box.bottom >= clear_.bottom || std::ranges::any_of(strips_, holds);
  }

 private:
  // A rule across the page reaches two edges, and runs along neither.
  void NoteEdges(const Box& margin) {
    const int side = std::min(page_.Width(), page_.Height());
    const int near = MarginReach(page_);
    if (margin.Height() > side / 4 && margin.left <= near) clear_.left = side / 100;
    if (margin.Height() > side / 4 && margin.right >= page_.right - near) clear_.right = page_.right - side / 100;
    if (margin.Width() > side / 4 && margin.top <= near) clear_.top = side / 100;
    if (margin.Width() > side / 4 && margin.bottom >= page_.bottom - near) clear_.bottom = page_.bottom - side / 100;
  }

  Box page_;
  double text_size_;
  Box clear_{-1, -1, page_.right + 1, page_.bottom + 1};
  std::vector<Component> strips_;
};

}  // namespace

bool IsBlackMargin(const Box& box, const Box& page, double text_size) {
  return IsMargin(box, page) && box.Height() + box.Width() >= 20 * text_size;
}

double TextSize(std::span<const Component> components, const Box& page) {
  const double least = std::max(5.0, std::min(page.Width(), page.Height()) / 400.0);
  std::vector<Component> pieces;
  for (const Component& piece : components) {
    if (piece.box.Height() >= 0.8 * least && !IsMargin(piece.box, page)) pieces.push_back(piece);
  }
  if (pieces.empty()) return least;

  // Most ink is in short letters or in tall ones. Either way, the short ones fill the lower part of this range.
  const int rough = HeightOfMostInk(pieces);
  std::vector<int> heights;
  for (const Component& piece : pieces) {
    if (piece.box.Height() >= 0.55 * rough && piece.box.Height() <= 2 * rough) heights.push_back(piece.box.Height());
  }
  std::ranges::sort(heights);
  double size = heights[heights.size() / 4];
  for (int round = 0; round < 4; ++round) {
    const double reach = std::max(1.5, 0.15 * size);
    double sum = 0;
    double weights = 0;
    for (const int height : heights) {
      const double weight = std::max(0.0, reach - std::abs(height - size));
      sum += weight * height;
      weights += weight;
    }
    size = sum / weights;
  }
  return std::max(size, least);
}

SortedInk SortInk(const Components& components, const Words& words, double text_size) {
  SortedInk sorted;
  const double largest = kMaxGlyphSide / 2.0;
  const Fringes fringes(components, text_size);
  int index = 0;
  for (const Component& piece : components.All()) {
    const Box& box = piece.box;
    const std::int64_t ink = piece.ink;
    const double length = std::max(box.Width(), box.Height());
    const double breadth = std::min(box.Width(), box.Height());
    const bool large =
        box.Height() > std::min(6 * text_size, largest) || box.Width() > std::min(12 * text_size, largest);
    const bool thin = length > 4.5 * text_size && static_cast<double>(ink) < 0.5 * text_size * length &&
                      breadth < 0.5 * text_size + 0.05 * length;
    if (static_cast<double>(ink) < kLeastMarkInk * text_size * text_size) {
      ++sorted.set_aside.specks;
    } else if (fringes.Hold(box, words.hold[index])) {
      ++sorted.set_aside.margins;
      if (thin) sorted.rules.push_back(box);
    } else if (thin) {
      ++sorted.set_aside.rules;
      sorted.rules.push_back(box);
    } else if (large) {
      ++sorted.set_aside.oversize;
      sorted.oversize.push_back(box);
    } else {
      sorted.text.push_back(index);
    }
    ++index;
  }
  return sorted;
}

Notice OversizeWarning(const std::vector<Box>& boxes, const PageFrame& frame) {
  return {Notice::Kind::kLeftOut,
          fmt::format("set aside {} too large to be text",
                      boxes.size() == 1 ? "1 component" : fmt::format("{} components", boxes.size())),
          frame.ToScan(boxes[0])};
}

}  // namespace glyphd::reader
