// A value for each square of a page.
#pragma once

#include <vector>

#include "glyphd/page.h"

namespace glyphd::reader {

template <typename Value>
class Squares {
 public:
  Squares(const Box& page, double side)
      : side_(std::max(static_cast<int>(side), kSmallestSide)),
        all_{0, 0, page.right / side_ + 1, page.bottom / side_ + 1},
        values_(static_cast<std::size_t>(all_.right) * all_.bottom) {}

  [[nodiscard]] int Side() const { return side_; }
  [[nodiscard]] const Box& All() const { return all_; }
  Value& At(int x, int y) { return values_[static_cast<std::size_t>(y) * all_.right + x]; }
  Value& AtCentreOf(const Box& box) {
    return At((box.left + box.right) / 2 / side_, (box.top + box.bottom) / 2 / side_);
  }
  [[nodiscard]] Box Under(const Box& box) const {
    return {box.left / side_, box.top / side_, (box.right - 1) / side_ + 1, (box.bottom - 1) / side_ + 1};
  }

  // Calls visit(value, x, y) for those of `squares` that are on the page.
  void ForEach(const Box& squares, const auto& visit) {
    for (int y = std::max(squares.top, 0); y < std::min(squares.bottom, all_.bottom); ++y) {
      for (int x = std::max(squares.left, 0); x < std::min(squares.right, all_.right); ++x) visit(At(x, y), x, y);
    }
  }

 private:
  static constexpr int kSmallestSide = 8;

  int side_;
  Box all_;
  std::vector<Value> values_;
};

}  // namespace glyphd::reader
