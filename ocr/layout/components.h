// The connected pieces of ink on a page.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ocr/image/image.h"

namespace glyphd::reader {

// Ink from `left` up to `right` in one row.
struct InkRun {
  int left;
  int right;
  int y;
  int component;
};

struct Component {
  Box box;
  std::int64_t ink = 0;  // Pixels
  int runs = 0;
  int holes = 0;

  [[nodiscard]] int Length() const { return std::max(box.Width(), box.Height()); }
  [[nodiscard]] int Breadth() const { return std::min(box.Width(), box.Height()); }
  [[nodiscard]] double Density() const { return static_cast<double>(ink) / box.Width() / box.Height(); }
};

class Components {
 public:
  enum class Corners : std::uint8_t { kTouch, kDoNotTouch };

  // `ink` has 1 bit a pixel. They are numbered from the top. Throws Error (kInvalid) for a page of noise.
  explicit Components(Pix& ink, Corners corners = Corners::kTouch);

  [[nodiscard]] const Box& Page() const { return page_; }
  [[nodiscard]] const std::vector<Component>& All() const { return components_; }
  // Of all the ink. It is never 0.
  [[nodiscard]] std::uint64_t Digest() const;
  // The runs of row `y` that reach between `left` and `right`.
  [[nodiscard]] std::span<const InkRun> Runs(int y, int left, int right) const;
  // The runs of one component from row `top` up to row `bottom`.
  [[nodiscard]] std::span<const InkRun> RunsOf(int component, int top, int bottom) const;
  [[nodiscard]] std::span<const InkRun> RunsOf(int component) const { return RunsOf(component, 0, page_.bottom); }

  // Adds the connected parts that the component has above row `y` and from there down, and returns their numbers.
  // Runs() still gives their ink under the old number.
  std::vector<int> Divide(int component, int y);

  // As much of the components as lies in `box`. At least one pixel.
  [[nodiscard]] Picture Paint(std::span<const int> components, const Box& box) const;
  // The same with 1 bit a pixel, for one component.
  [[nodiscard]] Image CutOut(int component, const Box& box) const;
  // Sets or clears the component's pixels in an image of the page's size.
  void Draw(int component, bool ink, Pix& image) const;

 private:
  void FindRuns(Pix& ink);
  void Connect(Corners corners);
  void Group();

  Box page_;
  std::vector<InkRun> runs_;
  std::vector<std::size_t> row_starts_;  // One more than there are rows
  std::vector<Component> components_;
  std::vector<InkRun> grouped_;  // The same runs, by component
  std::vector<std::size_t> group_starts_;
};

}  // namespace glyphd::reader
