// Where the letters of one line stand.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "client/read/page/components.h"

namespace glyphd {

// Taken from the nearest letters, so it follows a line that bends.
class Baseline {
 public:
  Baseline(std::span<const Rect> line, double slope, double text_size);

  // In pixels from the top of the page. Nothing for a line of marks alone.
  [[nodiscard]] std::optional<double> At(double x) const;

 private:
  struct Foot {
    double x;
    double level;  // Of its bottom edge, with the slope taken out
    double weight;
  };

  double slope_;
  double tolerance_;
  std::vector<Foot> feet_;
};

}  // namespace glyphd
