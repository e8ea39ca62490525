// Jobs on their way through batches: their requests joined for scoring, and the answers dealt back.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/batching/scheduler.h"

namespace glyphd {

struct Progress {
  Job job;
  Answers answers;
  std::size_t answered = 0;
  std::optional<Error> error;

  [[nodiscard]] bool Finished() const { return error || answered == job.requests.size(); }
};

// The next `count` unanswered requests of a job.
struct Portion {
  Progress* progress;
  std::size_t count;
};

// All of one job at once. It throws nothing: a failure is the outcome.
Job::Outcome AnswerJob(Backend& backend, const Job& job, Work& work);

// Keeps its buffers from batch to batch, so each thread needs its own.
class BatchScorer {
 public:
  // `portions` are of different jobs in one lane. Each job advances, or gets an error that is its own.
  void Score(Backend& backend, std::span<const Portion> portions, Work& work);

 private:
  void ScoreTogether(Backend& backend, std::span<const Portion> portions, Work& work);

  std::vector<Record> requests_;
  std::vector<std::uint32_t> ids_;
  std::vector<Shortlists::Range> ranges_;
};

}  // namespace glyphd
