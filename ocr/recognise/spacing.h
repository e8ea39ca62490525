// How far apart a book sets its letters and its words. Lengths are in text sizes.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "ocr/recognise/lattice.h"
#include "ocr/recognise/notes.h"

namespace glyphd::reader {

// The room that a letter keeps on each side, beyond what the book's letters usually do.
struct Bearings {
  float left = 0;
  float right = 0;
};

struct UsualGaps {
  float letter = 0.1F;
  float word = 0.8F;

  // A gap that is wider than this is more likely a space than not.
  [[nodiscard]] float LeastSpace() const;
};

class Spacing {
 public:
  explicit Spacing(std::span<const GapCount> gaps = {});

  [[nodiscard]] Bearings Of(const std::string& label) const;

 private:
  std::map<std::string, Bearings> bearings_;
};

// The middles of the two heaps that some gaps fall into. Where they are few, `expected` counts for much.
UsualGaps FindUsualGaps(std::vector<float> gaps, std::optional<UsualGaps> expected);
// Of the gaps between the pieces of ink in some lines.
UsualGaps FindUsualGaps(std::span<const Lattice> lines, std::optional<UsualGaps> expected = std::nullopt);

}  // namespace glyphd::reader
