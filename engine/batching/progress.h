// Scoring jobs, a slice at a time. A job makes one pass over each part of its library, so that no step is long however
// large the library is.
#pragma once

#include "engine/batching/job.h"

namespace glyphd {

// The work of a whole job at worst, in pairs, with what has to be made for it first.
std::uint64_t TotalPairs(const Job& job, const Backend& host);

// How far a job has come. It belongs to whichever thread is scoring it.
struct Progress {
  explicit Progress(Job accepted);

  [[nodiscard]] bool Finished() const { return error || pass == passes; }
  // That of the present pass; null for an empty library.
  [[nodiscard]] const Part* CurrentPart() const;
  // The work that one of the next `count` requests takes in this pass, at worst, in pairs.
  [[nodiscard]] std::uint64_t PairsEach(std::size_t count) const;
  // About the mean bound of the next `count` requests.
  [[nodiscard]] std::uint32_t MeanBound(std::size_t count) const;
  Job::Outcome TakeOutcome();

  Job job;
  Answers answers;
  std::optional<Error> error;
  std::size_t windows = 1;  // A long shortlist is gone through in this many passes over each part
  std::size_t passes = 0;
  std::size_t pass = 0;
  std::size_t next = 0;  // The first request that this pass has not scored
  std::size_t list_bytes = 0;
  // A launch of more requests than this would probably find more matches than it has room for.
  std::size_t most_requests = std::numeric_limits<std::size_t>::max();
};

// The next `count` requests of a job.
struct Slice {
  Progress* progress;
  std::size_t count;
};

// Keeps its buffers from batch to batch, so each thread needs its own.
class BatchScorer {
 public:
  // Makes the label columns that the job's present pass needs, which can take a while.
  static void Prepare(const Progress& progress);

  // `slices` are of different jobs that put the same question to the same part. Returns false where they found too many
  // matches for one launch: no job has then advanced, and each has a lower `most_requests`. If the backend throws, no
  // job has advanced either.
  bool Score(Backend& backend, std::span<const Slice> slices, Work& work);
  // All of one job, without a pause.
  void ScoreWhole(Backend& backend, Progress& progress, Work& work);

 private:
  std::span<const Record> GatherRequests(std::span<const Slice> slices);
  Shortlists GatherShortlists(std::span<const Slice> slices);
  void ScoreBest(Backend& backend, const Scan* scan, std::span<const Slice> slices, Work& work);
  bool ScoreMatches(Backend& backend, const Scan* scan, std::span<const Slice> slices, Work& work);

  std::vector<Record> requests_;
  std::vector<std::uint32_t> ids_;
  std::vector<Shortlists::Range> ranges_;
  std::vector<Result> results_;
  std::vector<Match> matches_;
};

}  // namespace glyphd
