// The reading of one line: the cheapest path through its lattice.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "ocr/recognise/typeface.h"

namespace glyphd::reader {

// The labels that are weighed for each candidate.
inline constexpr unsigned kMatchesEach = 4;

struct Step {
  int candidate = 0;
  int rank = 0;  // Of its label among the candidate's matches
  const Letter* letter = nullptr;
  float distance = 0;
  bool after_space = false;
  float share =
      0;  // Of all paths, each weighed by its cost, that have this letter here, and this choice of a space before it
};

struct Path {
  std::vector<Step> steps;       // Those that print
  float distance = 0;            // The mean over the line's ink, with a large one for what was dropped
  Spelling::Context ending = 0;  // What the next line follows
  // These spare a second search of the line some work.
  UsualGaps gaps;
  std::vector<float> least_spaces;  // At each node
  std::vector<float> distances;     // For each match, or 0 if it was not weighed
};

// Impressions on the page itself that a first reading was sure of. They show its inking better than the library does.
using SureShapes = std::map<const Letter*, std::vector<Shape>>;

// `matches` holds kMatchesEach results for each candidate.
Path FindBestPath(const Lattice& lattice, std::span<const Result> matches, const Typeface& typeface, UsualGaps gaps,
                  Spelling::Context beginning, SpellingCosts& spelling);

// Searches a line again, in the light of its page's sure shapes.
Path ImprovePath(Path first, const Lattice& lattice, std::span<const Result> matches, const Typeface& typeface,
                 const SureShapes& sure, Spelling::Context beginning, SpellingCosts& spelling);

}  // namespace glyphd::reader
