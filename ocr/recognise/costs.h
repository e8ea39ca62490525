// What a path through a lattice pays for its ink, whether it reads or follows a transcription.
// The unit is that of a distance: the square root of a score.
#pragma once

#include <algorithm>

#include "ocr/recognise/lattice.h"

namespace glyphd::reader {

inline constexpr float kLeastWeight = 0.2F;
inline constexpr float kCharacterCost = 0.5F;
inline constexpr float kCutCost = 0.5F;
inline constexpr float kCutCostByThickness = 2;
inline constexpr float kPartCost = 0.3F;  // For each component of a character but the first

inline constexpr float kDropCost = 1;
inline constexpr float kDropCostByInk = 35;
inline constexpr float kDropCostOfMark = 25;  // Also by its ink, up to that of a mark
inline constexpr float kMarkWeight = 0.15F;
inline constexpr float kDropCostOfCut = 3;

inline float DropCost(const Slice& slice) {
  return kDropCost + kDropCostByInk * slice.weight + kDropCostOfMark * std::min(slice.weight, kMarkWeight) +
         (slice.whole ? 0 : kDropCostOfCut);
}

// A distance counts by the ink that it explains, so that paths with more and fewer characters compare fairly.
inline float DistanceWeight(const Candidate& candidate) { return kLeastWeight + (1 - kLeastWeight) * candidate.weight; }

// Whatever its label.
inline float CandidateCost(const Lattice& lattice, const Candidate& candidate) {
  const float cut = lattice.nodes[candidate.first].cut;
  return kCharacterCost + kPartCost * static_cast<float>(candidate.parts - 1) +
         (cut > 0 ? kCutCost + kCutCostByThickness * cut : 0) +
         (candidate.omitted < 0 ? 0 : DropCost(lattice.slices[candidate.omitted]));
}

}  // namespace glyphd::reader
