// Accounting for a scan that runs on the calling thread.
#pragma once

#include <chrono>

#include "engine/scoring/backend.h"

namespace glyphd {

// Adds the scan, and the time of its own life, to `work`.
class HostWork {
 public:
  HostWork(std::string_view backend, const Scan& scan, Work& work) : work_(work) {
    work.backend = backend;
    work.pairs += scan.Pairs();
  }
  HostWork(const HostWork&) = delete;
  HostWork& operator=(const HostWork&) = delete;
  ~HostWork() { work_.kernel += std::chrono::steady_clock::now() - start_; }

 private:
  Work& work_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace glyphd
