// A submitter's standing question, "who holds this library?". It also sets the holders of its version to work.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "proto/nats/broker.h"

namespace glyphd::client {

// Every member is safe from any thread.
class RollCall {
 public:
  // Returns once a worker holds `wanted` (any one fingerprint, if that is empty), and goes on calling from then on.
  // Throws Error after `wait` without one.
  RollCall(job::Broker& broker, job::Queue wanted, std::chrono::milliseconds wait);
  ~RollCall();
  RollCall(const RollCall&) = delete;
  RollCall& operator=(const RollCall&) = delete;

  [[nodiscard]] const job::Queue& GetQueue() const { return queue_; }
  // Throws Error, saying why, if no worker has answered for `wait`.
  void RequireWorker() const;

 private:
  void Call();
  void Hear(const std::string& fingerprint);

  job::Broker& broker_;
  job::Queue queue_;
  std::chrono::milliseconds wait_;
  std::string inbox_;
  std::unique_ptr<job::Subscription> answers_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
  bool heard_ = false;
  std::set<std::string> others_;  // Fingerprints heard since the wanted one last was
  std::string trouble_;           // Why the last call could not be made
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace glyphd::client
