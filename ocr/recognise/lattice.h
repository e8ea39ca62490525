// Every plausible way to cut one line into characters.
#pragma once

#include <vector>

#include "glyphd/record.h"
#include "ocr/layout/layout.h"

namespace glyphd::reader {

// Some of a line's ink. Its weight is its share of a typical letter's ink.
struct Ink {
  Box box;
  float weight = 0;
  int left = 0;  // Its extent among the short letters, which overhangs such as that of f do not widen
  int right = 0;
};

// A component, or the part of one between two cuts.
struct Slice : Ink {
  int component = 0;
  bool whole = true;
  Piece::Kind kind = Piece::Kind::kDoubtful;
};

// The slices from `first` up to `end`, taken for one character.
struct Candidate : Ink {
  int first = 0;
  int end = 0;
  int omitted = -1;  // A speck among them that is left out
  int parts = 1;     // The components that it draws on
  int accent = -1;   // Its place in Lattice::accents, if some of its ink stands apart above the short letters
};

// The place before a slice, or after the last.
struct Node {
  float cut = 0;  // The thickness of the ink that is severed here, in text sizes
  float gap = 0;  // In text sizes
  int first_candidate = 0;
};

// In text sizes.
inline constexpr double kCapitalHeight = 1.45;
inline constexpr float kStretchGap = 2.5F;  // What is wider parts a line into stretches

// The share of an overhang that narrows a gap.
inline constexpr float kOverhang = 0.2F;

struct Lattice {
  double text_size = 0;
  std::vector<Slice> slices;          // In the order of their centres
  std::vector<Node> nodes;            // One more than slices
  std::vector<Candidate> candidates;  // In the order of their first slices
  std::vector<Record> records;        // One for each candidate
  std::vector<Record> accents;

  // The candidate of all the slices from `first` up to `end`, or -1.
  [[nodiscard]] int Spanning(int first, int end) const {
    for (int at = nodes[first].first_candidate; at < nodes[first + 1].first_candidate; ++at) {
      if (candidates[at].end == end && candidates[at].omitted < 0) return at;
    }
    return -1;
  }

  [[nodiscard]] float Gap(const Ink& before, const Ink& after) const {
    return static_cast<float>(
        ((1 - kOverhang) * (after.left - before.right) + kOverhang * (after.box.left - before.box.right)) / text_size);
  }
};

// A typical letter's ink, in squares of the text size.
double TypicalInk(const Layout& layout);

Lattice CutLine(const Components& components, const LayoutLine& line, double text_size, double typical_ink);

}  // namespace glyphd::reader
