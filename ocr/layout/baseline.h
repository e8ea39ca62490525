// Where the letters of one line stand.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ocr/layout/components.h"

namespace glyphd::reader {

// Taken from the nearest letters, so it follows a line that bends.
class Baseline {
 public:
  Baseline(std::span<const Box> line, double slope, double text_size);

  // In pixels from the top of the page. Nothing for a line of marks alone.
  [[nodiscard]] std::optional<double> At(double x) const;

 private:
  struct Foot {
    double x;
    double y;
    double weight;
  };
  struct Stretch {
    double slope = 0;
    double level = 0;  // At x = 0
    double support = 0;
  };

  // The mean level, along `slope`, of the most feet that agree; the higher, in a tie.
  static Stretch Agreed(std::span<const Foot> feet, double slope, double tolerance);

  std::vector<Foot> feet_;
  std::vector<Stretch> stretches_;  // Each is agreed by a window of feet that starts at its place
};

}  // namespace glyphd::reader
