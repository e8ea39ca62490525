// Decides what is scored next. It knows only sizes and times: no records, no threads and no clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/batching/scheduler.h"

namespace glyphd {

class Batcher {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Ticket = std::uint64_t;                        // Names a job; later jobs have higher tickets
  using Lane = std::pair<const void*, std::uint32_t>;  // Jobs may share a batch if their lanes are equal
  using Pace = std::chrono::duration<double, std::nano>;

  // A job of at most this many requests is a lone one. After kPatience it may overtake the batch that is running.
  static constexpr std::size_t kLoneRequests = 4;
  static constexpr std::chrono::microseconds kPatience{250};
  // However slow the scoring, time alone cuts no batch below this size, where a launch's fixed cost would take over.
  static constexpr std::size_t kSmallestCut = 32;

  struct Order {
    Lane lane;
    std::uint64_t client = 0;
    std::size_t requests = 0;
    std::uint64_t pairs_each = 1;  // The work that one of its requests takes
    bool may_overtake = false;
  };

  struct Piece {
    Ticket ticket;
    std::size_t first;
    std::size_t count;
    std::uint64_t pairs_each;
  };

  struct Batch {
    std::vector<Piece> pieces;  // Of different jobs
    BatchReport::Reason reason = BatchReport::Reason::kIdle;
    Time oldest = Time::max();
  };

  // Both throw Error (kInvalid) for options that make no sense.
  explicit Batcher(const SchedulerOptions& options) { SetOptions(options); }
  void SetOptions(const SchedulerOptions& options);
  [[nodiscard]] const SchedulerOptions& Options() const { return options_; }
  void StopWaiting() { options_.max_wait = {}; }

  Ticket Add(const Order& order, Time now);
  // Forgets what is left of a job, if anything is.
  void Drop(Ticket ticket);
  [[nodiscard]] bool Empty() const { return waiting_.empty(); }

  // For a free device: the next batch, which then counts as running until the next call. `pace` gives the time per
  // pair in the lane of the job that it is asked about.
  std::optional<Batch> TakeReady(Time now, const std::function<Pace(Ticket)>& pace);
  // When TakeReady, having given nothing, will give a batch even if no job is added.
  [[nodiscard]] Time NextReady() const;

  // A lone job that has waited long enough for the running batch.
  std::optional<Batch> TakeOvertaker(Time now);
  // A job that has not started within max_queue_time.
  std::optional<Ticket> TakeExpired(Time now);
  // The first moment at which one of those two has something to give.
  [[nodiscard]] Time NextAlarm() const;

 private:
  struct Waiting {
    Order order;
    Time arrival;
    std::size_t taken = 0;
  };

  struct Client {
    std::uint64_t turn = 0;  // The lowest is served first
    std::set<Ticket> jobs;
  };

  struct Scale;
  struct Claim;

  [[nodiscard]] Scale ScaleFor(Pace pace, Time now) const;
  [[nodiscard]] std::vector<Claim> Claims(const Lane& lane, const Scale& scale) const;
  Batch Fill(std::vector<Claim> claims, const Scale& scale);
  void Take(Ticket ticket, std::size_t count, Batch& batch);
  void SetTurn(std::uint64_t client, std::uint64_t turn);

  SchedulerOptions options_;
  Ticket next_ticket_ = 0;
  std::uint64_t batches_ = 0;
  std::map<Ticket, Waiting> waiting_;
  std::set<Ticket> unstarted_;
  std::set<Ticket> overtakers_;
  std::map<Lane, std::map<std::uint64_t, std::set<Ticket>>> lanes_;  // Each lane's jobs, by client
  std::map<std::uint64_t, Client> clients_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> turns_;  // Turn and client
  std::set<std::uint64_t> running_;                          // The clients in the running batch
  Time contended_until_ = Time::min();
};

}  // namespace glyphd
