// Takes chunks of jobs from NATS JetStream, for the libraries that this daemon holds.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "proto/nats/broker.h"
#include "server/commands/table.h"

namespace glyphd {

class JobWorker {
 public:
  // Keeps trying to reach NATS in the background. Throws Error for a malformed URL, and in a build without NATS.
  JobWorker(job::Address address, std::function<Context()> context);
  // Finishes the chunks in hand.
  ~JobWorker();
  JobWorker(const JobWorker&) = delete;
  JobWorker& operator=(const JobWorker&) = delete;

  // Takes no further chunk.
  void Stop() { stopping_ = true; }

 private:
  // The threads that work on one queue, for as long as it has chunks or a submitter calls.
  struct QueueThreads {
    std::atomic<std::chrono::steady_clock::time_point> called;
    std::atomic<int> working = 0;
    std::vector<std::jthread> all;
  };

  void Run();
  void Listen(job::Broker& broker);
  void Work(job::Broker& broker, const job::Queue& queue, const QueueThreads& threads);
  void Take(job::Broker& broker, const job::Queue& queue, job::Message& message);
  // The RESP2 reply. Nothing if the daemon is too busy, and is stopping.
  std::optional<std::string> Answer(std::string_view bytes, job::Message& message);
  std::optional<std::string> Score(const Context& context, commands::Asks& read, const Command& command,
                                   job::Message& message);
  // Empty where the library is not here.
  [[nodiscard]] std::string FingerprintOf(const std::string& library) const;
  [[nodiscard]] bool Holds(const job::Queue& queue) const { return FingerprintOf(queue.library) == queue.fingerprint; }

  job::Address address_;
  std::function<Context()> context_;  // With the settings that are in force
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace glyphd
