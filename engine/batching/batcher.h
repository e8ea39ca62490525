// Decides whose requests are scored next. It knows only sizes and times: no records, no threads and no clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/batching/options.h"

namespace glyphd {

class Batcher {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Lane = std::pair<const void*, std::uint64_t>;  // Jobs may share a batch if their lanes are equal
  // How many of a job's requests would fill a launch of the given length.
  using SizeOf = std::function<std::size_t(Ticket, std::chrono::nanoseconds)>;

  // A deferred job waits until nobody else has had a batch for the first of these. So that it is answered even under
  // constant load, such jobs do get a short launch's time as often as the second. They never expire.
  static constexpr std::chrono::milliseconds kQuietBeforeDeferred{20};
  static constexpr std::chrono::milliseconds kLongestDeferral{100};

  struct Waiting {
    Lane lane;
    std::uint64_t client = 0;
    std::size_t requests = 0;
    bool deferred = false;  // Its caller may be gone
    bool fresh = true;      // It has not started, so it may be held for max_wait, and expires after max_queue_time
    Time since;
  };
  // Its jobs have left the batcher. Whatever is left of them afterwards is added again, before the next batch is taken.
  struct Batch {
    std::vector<std::pair<Ticket, std::size_t>> counts;
    BatchReport::Reason reason = BatchReport::Reason::kIdle;
    Time oldest = Time::max();
  };

  // Both throw Error (kInvalid) for options that make no sense.
  explicit Batcher(const BatchOptions& options) { SetOptions(options); }
  void SetOptions(const BatchOptions& options);
  [[nodiscard]] const BatchOptions& Options() const { return options_; }

  void Add(Ticket ticket, const Waiting& job);
  // Does nothing for a job that is not waiting.
  void Remove(Ticket ticket);
  void Clear();
  [[nodiscard]] bool Empty() const { return waiting_.empty(); }

  // Somebody was served without the queue, so deferred jobs give way.
  void ServedElsewhere(Time when) { others_served_ = std::max(others_served_, when); }
  // For a free device: the next batch, which counts as running until the next call.
  std::optional<Batch> TakeReady(Time now, const SizeOf& size_of);
  // When TakeReady, having given nothing, will give a batch even if no job is added.
  [[nodiscard]] Time NextReady() const;
  // Once the running batch has taken twice max_launch: the next job of another client, which should wait no longer.
  std::optional<Batch> TakeOvertaker(Time now, const SizeOf& size_of);
  [[nodiscard]] Time NextOvertaker() const;
  // A job that has not started within max_queue_time.
  std::optional<Ticket> TakeExpired(Time now);
  [[nodiscard]] Time NextExpiry() const;

 private:
  using Turn = std::pair<std::uint64_t, std::uint64_t>;  // The lowest is served first
  struct Client {
    Turn turn;
    std::set<Ticket> jobs;
  };
  struct Claim;

  [[nodiscard]] std::chrono::nanoseconds LaunchLength(Time now) const;
  [[nodiscard]] Time NextDeferred() const;
  Batch TakeAlone(Ticket ticket, std::chrono::nanoseconds length, const SizeOf& size_of);
  [[nodiscard]] std::vector<Claim> Claims(const Lane& lane, Time now, const SizeOf& size_of) const;
  static void KeepLikeSizes(std::vector<Claim>& claims, std::uint64_t lead);
  Batch Fill(std::vector<Claim> claims, std::uint64_t lead, bool all_fit);
  void Take(Ticket ticket, std::size_t count, Batch& batch);
  void SendToBack(std::uint64_t client);

  BatchOptions options_;
  std::map<Ticket, Waiting> waiting_;
  std::set<std::pair<Time, Ticket>> fresh_;
  std::set<std::pair<Time, Ticket>> deferred_;  // These are in no lane, and take turns only among themselves
  std::map<Lane, std::map<std::uint64_t, std::set<Ticket>>> lanes_;  // Each lane's jobs, by client
  std::map<std::uint64_t, Client> clients_;
  std::map<Turn, std::uint64_t> turns_;
  std::uint64_t batches_ = 0;
  std::uint64_t turns_given_ = 0;
  std::set<std::uint64_t> running_;  // The clients in the running batch
  Time running_since_;
  Time others_served_ = Time::min();    // When the last batch without deferred jobs was seen to run
  Time deferred_served_ = Time::min();  // When deferred jobs last began a turn of their own
  Time contended_until_ = Time::min();
};

}  // namespace glyphd
