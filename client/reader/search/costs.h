// What a path through a lattice pays for its ink, whether it reads or follows a transcription.
// The unit is that of a distance: the square root of a score.
#pragma once

#include "client/reader/search/lattice.h"

namespace glyphd::reader {

inline constexpr float kBase = 0.2F;
inline constexpr float kCharacterCost = 0.5F;
inline constexpr float kCutCost = 0.5F;
inline constexpr float kCutThick = 2;
inline constexpr float kPartCost = 0.3F;
inline constexpr float kDropBase = 1;
inline constexpr float kDropInk = 35;

inline float DropCost(const Slice& slice) { return kDropBase + kDropInk * slice.weight + (slice.whole ? 0.0F : 3.0F); }

// A distance counts by the ink that it explains, so that paths with more and fewer characters compare fairly.
inline float DistanceWeight(const Candidate& candidate) { return kBase + (1 - kBase) * candidate.weight; }

// Whatever its label.
inline float CandidateCost(const Lattice& lattice, const Candidate& candidate) {
  const float cut = lattice.nodes[candidate.first].cut;
  return kCharacterCost + kPartCost * static_cast<float>(candidate.parts - 1) +
         (cut > 0 ? kCutCost + kCutThick * cut : 0) +
         (candidate.omitted < 0 ? 0 : DropCost(lattice.slices[candidate.omitted]));
}

}  // namespace glyphd::reader
