// The questions that a library answers, on any backend.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "engine/library/snapshot.h"
#include "engine/scoring/backend.h"

namespace glyphd {

inline constexpr std::uint32_t kMaxTop = 256;

struct Question {
  enum class Kind { kBest, kWithin, kScores };  // SCORE is kBest with k = 1

  Kind kind = Kind::kBest;
  std::uint32_t k = 1;    // kBest only: 1 to kMaxTop
  bool distinct = false;  // kBest only
  bool labelled = false;

  bool operator==(const Question&) const = default;
};

struct Answers {
  std::vector<Result> results;        // kBest: k per request. kWithin: each request's matches, one list after another
  std::vector<std::uint16_t> scores;  // kScores: each request's row, one after another
  std::vector<std::size_t> ends;      // kWithin and kScores: where each request's list or row ends
};

// `shortlists` may be null. Throws Error (kLimit) as soon as the results or scores are known to pass `max_bytes`.
Answers Answer(Backend& backend, const Snapshot& library, const Question& question, std::span<const Record> requests,
               const Shortlists* shortlists, Work& work,
               std::size_t max_bytes = std::numeric_limits<std::size_t>::max());

}  // namespace glyphd
