// Carries out what the batcher and the router decide, on two threads. The launching thread scores one batch after
// another. The standby thread does what cannot wait for that: it scores overtaking jobs on the host, and refuses those
// that have waited too long.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <thread>

#include "engine/batching/batcher.h"
#include "engine/batching/device_guard.h"
#include "engine/batching/progress.h"
#include "engine/batching/router.h"

namespace glyphd {

// Every member is safe from any thread. engine.h describes those that Engine passes on.
class Scheduler {
 public:
  using Done = std::function<void(Job::Outcome)>;
  using Report = std::function<void(const BatchReport&)>;

  Scheduler(Backend& host, DeviceGuard& device, bool always_launch, const BatchOptions& options, Report report);
  // Answers every job.
  ~Scheduler();

  std::optional<Job::Outcome> AskOnTheSpot(Job& job);
  Ticket Ask(Job job, Done done);
  void Defer(Ticket ticket);
  void Cancel(Ticket ticket);

  [[nodiscard]] bool Full() const { return full_; }
  void WhenRoom(std::function<void()> wake);
  [[nodiscard]] std::size_t QueuedRecords() const { return records_; }
  void ForEachJob(const JobVisitor& visit);
  void SetOptions(const BatchOptions& options);

 private:
  using Clock = std::chrono::steady_clock;
  enum class Thread { kNone, kLaunching, kStandby };
  struct Accepted {
    Progress progress;
    Done done;
    bool deferred = false;
    bool started = false;
    bool cancelled = false;
    Thread scorer = Thread::kNone;
    Clock::time_point queued;
  };
  using Jobs = std::map<Ticket, Accepted>;
  struct Launch;

  void Serve(Thread thread);
  bool WaitForLaunch(Thread thread, Launch& launch, Jobs& finished);
  void Plan(Thread thread, const Batcher::Batch& batch, Launch& launch) REQUIRES(mutex_);
  [[nodiscard]] std::size_t LaunchSize(Ticket ticket, Thread thread, std::chrono::nanoseconds length) REQUIRES(mutex_);
  void Score(Launch& launch, BatchScorer& scorer);
  void Settle(const Launch& launch, Jobs& finished);
  void Queue(Ticket ticket, Accepted& job) REQUIRES(mutex_);
  void Retire(Ticket ticket, Jobs& finished) REQUIRES(mutex_);
  void LoseQueue() REQUIRES(mutex_);
  void FailForMemory(Thread scorer, Jobs& finished) REQUIRES(mutex_);
  void UpdateFull() REQUIRES(mutex_);
  void Deliver(Jobs& finished);
  void Notify() REQUIRES(mutex_);
  [[nodiscard]] Clock::time_point NextAlarm() const REQUIRES(mutex_);
  void Stop();

  Backend& host_;
  DeviceGuard& device_;
  const bool always_launch_;  // The host scores only what the device cannot
  const Report report_;
  std::atomic<Clock::time_point> last_on_the_spot_ = Clock::time_point::min();  // Kept only while there are jobs
  std::atomic<std::size_t> on_the_spot_ = 0;  // The threads that are scoring more than a trifle there

  Mutex mutex_;
  std::condition_variable launching_wake_;
  std::condition_variable standby_wake_;
  Batcher batcher_ GUARDED_BY(mutex_);
  Router router_ GUARDED_BY(mutex_);
  Jobs jobs_ GUARDED_BY(mutex_);
  Ticket next_ticket_ GUARDED_BY(mutex_) = 0;
  std::vector<std::function<void()>> room_wakes_ GUARDED_BY(mutex_);
  Clock::time_point alarm_ GUARDED_BY(mutex_) = Clock::time_point::max();  // When the standby thread will wake
  std::size_t bytes_ GUARDED_BY(mutex_) = 0;
  bool queue_lost_ GUARDED_BY(mutex_) = false;  // The batcher has lost its jobs
  bool stopping_ GUARDED_BY(mutex_) = false;
  // These are written under the lock, and read without it.
  std::atomic<std::size_t> records_ = 0;
  std::atomic<bool> full_ = false;
  std::atomic<bool> holds_jobs_;  // There is a max_wait

  std::thread launching_;
  std::thread standby_;
};

}  // namespace glyphd
