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
    double level;  // Of its bottom edge, with the slope taken out
    double weight;
  };

  // The mean level of the most feet that agree; the higher, in a tie.
  static double AgreedLevel(std::span<const Foot> feet, double tolerance);

  double slope_;
  std::vector<Foot> feet_;
  std::vector<double> levels_;  // levels_[i] is agreed by a window of feet that starts at i
};

}  // namespace glyphd::reader
