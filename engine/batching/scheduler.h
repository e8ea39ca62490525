// The scoring thread: it gathers jobs from every connection into batches and answers them.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "engine/batching/question.h"
#include "engine/batching/supervisor.h"
#include "glyphd/error.h"

namespace glyphd {

// One command, or a run of pipelined commands that ask the same question of the same version of a library.
struct Job {
  using Outcome = std::variant<Answers, Error>;

  std::shared_ptr<const Snapshot> library;
  Question question;
  std::vector<Record> requests;
  std::vector<std::uint32_t> shortlist_ids;
  std::vector<Shortlists::Range> shortlist_ranges;                  // Empty without IDS, else one per request
  std::size_t max_bytes = std::numeric_limits<std::size_t>::max();  // Of this job's answers; past it, kLimit
  std::uint64_t client = 0;                                         // Clients take turns
  std::function<void(Outcome)> done;  // Called once, on one of the scheduler's threads; it must not block or throw
};

struct BatchReport {
  enum class Reason { kIdle, kFull, kWaited, kOnTheSpot };  // Why the batch left

  Reason reason;
  std::size_t requests;
  std::chrono::nanoseconds queued;  // The wait of its oldest request
  std::chrono::nanoseconds scoring;
  Work work;
};

struct SchedulerOptions {
  std::size_t max_batch = 131072;
  std::chrono::microseconds max_wait{0};
  std::chrono::microseconds max_launch{20000};  // Batches are cut to take about this long
  std::size_t max_queued_records = 1 << 20;
  std::size_t max_queued_bytes = std::size_t{128} << 20;
  std::chrono::milliseconds max_queue_time{10000};  // A job that has not started by then gets kBusy
};

// Every member is safe from any thread.
class Scheduler {
 public:
  // `report` is called once per batch, on the thread that scored it. Throws Error for options that make no sense.
  Scheduler(Supervisor& backend, const SchedulerOptions& options, std::function<void(const BatchReport&)> report);
  // Answers every job that it has accepted.
  ~Scheduler();
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Answers on the calling thread where that takes only microseconds, or under a millisecond for a lone request
  // that a large job is holding up. Otherwise nullopt: Submit the job.
  // It never calls `job.done`. With a max_wait, or a backend that launches always, it answers only empty jobs.
  std::optional<Job::Outcome> TryNow(const Job& job);
  // Never refuses and never blocks: callers stop reading while Full(), which is what bounds the queue.
  void Submit(Job job);
  [[nodiscard]] bool Full() const;
  // Calls `wake` once, from any thread, as soon as the queue is not full.
  void WhenRoom(std::function<void()> wake);
  [[nodiscard]] std::size_t QueuedRecords() const;
  void SetOptions(const SchedulerOptions& options);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace glyphd
