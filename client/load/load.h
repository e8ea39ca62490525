// Sends commands to a daemon for a while, and times the replies.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "glyphd/client.h"

namespace glyphd {

struct LoadStep {
  double offered = 0;   // Requests a second; 0 in a closed loop
  double answered = 0;  // Requests a second
  double p50 = 0;       // Seconds
  double p99 = 0;
  double p999 = 0;
  double longest = 0;
  double mean_batch = 0;  // Of the batches that these requests were scored in
  std::uint64_t commands = 0;
};

// Each step throws the first Error that a command meets.
class Load {
 public:
  using Clock = std::chrono::steady_clock;

  // `commands`, of `records` records each, are sent round and round.
  Load(const client::Options& server, std::size_t connections, std::vector<client::Request> commands,
       std::size_t records);

  // Each connection keeps `pipeline` commands in flight.
  LoadStep ClosedLoop(std::size_t pipeline, Clock::duration duration);
  // Commands fall due at random moments, whatever has been answered. Latency counts from those moments, so a stall
  // shows in every command that it delays.
  LoadStep Poisson(double requests_per_second, Clock::duration duration);

 private:
  void Begin(Clock::duration duration);
  void Send(client::Client& connection, Clock::time_point due, bool repeat);
  LoadStep Finish();
  // The connections' own parts of all batches so far.
  [[nodiscard]] double Batches() const;
  [[nodiscard]] double Quantile(double share) const;

  std::vector<client::Request> commands_;
  std::size_t records_;
  double batches_before_ = 0;
  Clock::time_point start_;
  Clock::time_point end_;

  std::mutex mutex_;
  std::condition_variable replied_;
  std::uint64_t sent_ = 0;
  std::size_t in_flight_ = 0;
  std::vector<std::uint64_t> latencies_;  // Counts, by the logarithm of the time
  std::exception_ptr failure_;

  std::vector<std::unique_ptr<client::Client>> connections_;  // Last, because their threads use the rest
};

}  // namespace glyphd
