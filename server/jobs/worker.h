// Takes chunks of jobs from NATS JetStream, for the libraries that this daemon holds.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "client/nats/broker.h"
#include "engine/store/catalog.h"

namespace glyphd {

class JobWorker {
 public:
  // Carries out one RESP command if it is a question, and gives its RESP2 reply. It blocks, on several threads at once.
  using Answerer = std::function<std::string(std::string_view command)>;

  // Keeps trying to reach NATS in the background. Throws Error for a malformed URL, and in a build without NATS.
  JobWorker(job::Address address, const Catalog& catalog, Answerer answer);
  // Finishes the chunks in hand.
  ~JobWorker();
  JobWorker(const JobWorker&) = delete;
  JobWorker& operator=(const JobWorker&) = delete;

  // Takes no further chunk.
  void Stop() { stopping_ = true; }

 private:
  // The threads that work on one queue, for as long as it has chunks or a submitter calls.
  struct Shift {
    std::atomic<std::chrono::steady_clock::time_point> called;
    std::atomic<int> working = 0;
    std::vector<std::jthread> lanes;
  };

  void Run();
  void Listen(job::Broker& broker);
  void Work(job::Broker& broker, const job::Queue& queue, const Shift& shift);
  void Take(job::Broker& broker, const job::Queue& queue, job::Message& message);
  std::string Answer(std::string_view command, job::Message& message);
  // Empty where the library is not here.
  [[nodiscard]] std::string FingerprintOf(const std::string& library) const;
  [[nodiscard]] bool Holds(const job::Queue& queue) const { return FingerprintOf(queue.library) == queue.fingerprint; }

  job::Address address_;
  const Catalog& catalog_;
  Answerer answer_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace glyphd
