// What scores requests against one segment.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/library/part.h"
#include "engine/model/model.h"

namespace glyphd {

// Each request's own list of candidate ids: in any order, unknown and repeated ones included.
struct Shortlists {
  struct Range {
    std::uint32_t first;
    std::uint32_t count;
  };

  [[nodiscard]] std::span<const std::uint32_t> For(std::size_t request) const {
    return ids.subspan(ranges[request].first, ranges[request].count);
  }

  std::span<const std::uint32_t> ids;
  std::span<const Range> ranges;  // Into `ids`, one per request; they may overlap
};

// Everything is borrowed for the length of the call.
struct Scan {
  // Requests x candidates.
  [[nodiscard]] std::uint64_t Pairs() const {
    if (shortlists == nullptr) return std::uint64_t{segment.Size()} * requests.size();
    std::uint64_t pairs = 0;
    for (const Shortlists::Range& range : shortlists->ranges) pairs += range.count;
    return pairs;
  }

  const Model& model;
  const Segment& segment;
  std::span<const Record> requests;
  const Column* eligible = nullptr;        // Bit set of the entries that are candidates; null for all
  const Shortlists* shortlists = nullptr;  // Null for no such restriction
};

// Whether so little work is done sooner by a direct call, on the thread that brings it, than by a launch.
constexpr bool IsSmall(std::size_t requests, std::uint64_t pairs) {
  return requests <= 4 ? pairs <= 1U << 22U : requests <= 256 && pairs <= 1U << 21U;
}

// A scorer's working memory is given up once it is both large and far more than is needed.
constexpr bool MustResize(std::size_t held, std::size_t needed) {
  return needed > held || held > std::max(std::size_t{64} << 20U, 4 * needed);
}

// Which of a request's matches Backend::Best keeps.
struct Ranking {
  std::uint32_t k = 1;
  const Column* groups = nullptr;        // If given, only the best of each group counts
  std::uint16_t margin = kLoosestBound;  // Only scores at most this far above the best count
};

// Turns the results that lie outside the margin into no-match. `results` has a row of k for each request.
inline void ApplyMargin(std::span<const Record> requests, const Ranking& ranking, std::span<Result> results) {
  if (ranking.k == 1 || ranking.margin == kLoosestBound) return;
  for (std::size_t position = 0; position < requests.size(); ++position) {
    const auto row = results.subspan(position * ranking.k, ranking.k);
    for (Result& result : row.subspan(1)) {
      if (result.score - row[0].score > ranking.margin) result = {kNoMatch, requests[position].bound};
    }
  }
}

struct Match {
  std::uint32_t request;  // Position in Scan::requests
  std::uint32_t id;
  std::uint32_t score;

  bool operator==(const Match&) const = default;
};

// What scoring cost. Every call adds to it.
struct Work {
  std::string_view backend;  // "opencl", "host" or "reference": the last that scored
  std::uint64_t launches = 0;
  std::uint64_t pairs = 0;          // Requests x candidates asked for
  std::uint64_t skipped_pairs = 0;  // Of those, how many the sieve never looked at
  // Of launches only.
  std::chrono::nanoseconds transfer{};
  std::chrono::nanoseconds kernel{};
};

// What a backend does with a segment. Every member is safe from any thread, and blocks until it is done.
class Scorer {
 public:
  Scorer() = default;
  Scorer(const Scorer&) = delete;
  Scorer& operator=(const Scorer&) = delete;
  virtual ~Scorer() = default;

  // Does what the first scan of this segment would otherwise have to: builds, checks and warms kernels, which can take
  // seconds, and uploads the entries. Scans of other segments go on meanwhile.
  virtual void Prepare(const Model& /*model*/, const Segment& /*segment*/) {}

  // Writes each request's k best matches, in order and padded with no-match, to `results` (requests x k).
  virtual void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) = 0;
  // Appends every match, in any order; an id that a shortlist repeats may repeat. Returns false, having appended only
  // some, if `matches` would grow past `max_matches`.
  virtual bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) = 0;
};

// The reference, the host or an OpenCL device. A device's failure is Error (kDevice).
class Backend : public Scorer {
 public:
  // "opencl", "host" or "reference".
  [[nodiscard]] virtual std::string_view Name() const = 0;
  // The kernel variant that scores this model, such as "gpu-mma".
  [[nodiscard]] virtual std::string Variant(const Model& model) const = 0;
  // Whether a scan with this model would start without a kernel build.
  [[nodiscard]] virtual bool Ready(const Model& /*model*/) const { return true; }
  // Whether Prepare would return at once. Only the host knows.
  [[nodiscard]] virtual bool Prepared(const Model& /*model*/, const Segment& /*segment*/) const { return true; }
  // Whether the serial loop goes through every scan with this model, to score it or to check it.
  [[nodiscard]] virtual bool Serial(const Model& /*model*/) const { return Name() == "reference"; }
  // How many of the host's kernels have given a wrong answer.
  [[nodiscard]] virtual std::uint64_t Mismatches() const { return 0; }
  // A device has got this scan wrong, and the host may have the same kernel. `ranking` is null for Below.
  virtual void Recheck(const Scan& /*scan*/, const Ranking* /*ranking*/) {}
};

}  // namespace glyphd
