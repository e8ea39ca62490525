// The last minutes of the daemon's work, step by step. The daemon keeps them so that a page can be reloaded.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/mutex.h"
#include "server/observe/latency.h"

namespace glyphd {

inline constexpr std::array<double, 9> kBatchSizeBounds{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536};

struct Totals {
  [[nodiscard]] Totals Since(const Totals& earlier) const;

  double requests = 0;
  double device_requests = 0;
  double launches = 0;
  double pairs = 0;
  double skipped_pairs = 0;
  double queue_seconds = 0;
  double scoring_seconds = 0;
  double transfer_seconds = 0;
  double kernel_seconds = 0;
  double errors = 0;
  double batches = 0;
  std::array<double, kBatchSizeBounds.size() + 1> batch_sizes{};  // Batches up to each bound, then past the last
};

// What happened during a stretch of time.
struct Stretch {
  double end = 0;  // Seconds since the history began
  double seconds = 0;
  Totals work;
  std::optional<double> p50, p99, p999;        // Of a command, in seconds; nullopt where none was answered
  std::size_t queued_records = 0;              // At the end
  std::map<std::string, double> busy_seconds;  // Of the busiest libraries; only for a single step
};

// Safe from any thread.
class History {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::size_t kSteps = 600;
  static constexpr std::size_t kRecentSteps = 5;

  explicit History(Clock::time_point start);

  // Closes a step. `totals` and `latencies` count from the start.
  void Add(Clock::time_point now, const Totals& totals, const Latencies& latencies, std::size_t queued_records,
           std::map<std::string, double> busy_seconds = {});
  // The steps whose end is past `end`, oldest first.
  [[nodiscard]] std::vector<Stretch> After(double end) const;
  // The last kRecentSteps steps as one.
  [[nodiscard]] Stretch Recent() const;

 private:
  struct Reading {
    double time;
    Totals totals;
    Latencies latencies;
    std::size_t queued_records;
  };

  static Stretch Between(const Reading& first, const Reading& last);

  Clock::time_point start_;
  mutable Mutex mutex_;
  std::deque<Reading> readings_ GUARDED_BY(mutex_);
  std::deque<Stretch> steps_ GUARDED_BY(mutex_);
};

}  // namespace glyphd
