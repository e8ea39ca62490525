// The connected pieces of ink on a page.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

struct Pix;

namespace glyphd {

// In pixels from the top left; right and bottom lie just outside.
struct Rect {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] int Width() const { return right - left; }
  [[nodiscard]] int Height() const { return bottom - top; }
  [[nodiscard]] double CentreX() const { return (left + right) / 2.0; }
  [[nodiscard]] double CentreY() const { return (top + bottom) / 2.0; }
  // Negative for a gap.
  [[nodiscard]] int OverlapX(const Rect& other) const {
    return std::min(right, other.right) - std::max(left, other.left);
  }
  [[nodiscard]] int OverlapY(const Rect& other) const {
    return std::min(bottom, other.bottom) - std::max(top, other.top);
  }
  [[nodiscard]] Rect Grown(int x, int y) const { return {left - x, top - y, right + x, bottom + y}; }
  [[nodiscard]] Rect Transposed() const { return {top, left, bottom, right}; }
  [[nodiscard]] Rect Union(const Rect& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
};

// Ink from `left` up to `right` in one row.
struct InkRun {
  int left;
  int right;
  int y;
  int component;
};

struct Component {
  Rect box;
  std::int64_t ink = 0;  // Pixels
  int runs = 0;
  int holes = 0;
};

class Components {
 public:
  enum class Corners : std::uint8_t { kTouch, kDoNotTouch };

  // `ink` has 1 bit a pixel. They are numbered from the top. Throws Error (kInvalid) for a page of noise.
  explicit Components(Pix& ink, Corners corners = Corners::kTouch);

  [[nodiscard]] const Rect& Page() const { return page_; }
  [[nodiscard]] const std::vector<Component>& All() const { return components_; }
  // Tells one page's ink from another's. It is never 0, and the same in every release, since libraries keep it.
  [[nodiscard]] std::uint64_t Digest() const;
  // The runs of row `y` that reach between `left` and `right`.
  [[nodiscard]] std::span<const InkRun> Runs(int y, int left, int right) const;
  // The runs of one component from row `top` up to row `bottom`.
  [[nodiscard]] std::span<const InkRun> RunsOf(int component, int top, int bottom) const;
  [[nodiscard]] std::span<const InkRun> RunsOf(int component) const { return RunsOf(component, 0, page_.bottom); }

  // Sets or clears the component's pixels in an image of the page's size.
  void Draw(int component, bool ink, Pix& image) const;

 private:
  void FindRuns(Pix& ink);
  void Connect(Corners corners);
  void Group();

  Rect page_;
  std::vector<InkRun> runs_;
  std::vector<std::size_t> row_starts_;  // One more than there are rows
  std::vector<Component> components_;
  std::vector<InkRun> grouped_;  // The same runs, by component
  std::vector<std::size_t> group_starts_;
};

}  // namespace glyphd
