// Checking a kernel's answers against the serial loop's, which shares no code with it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <random>
#include <span>

#include "engine/model/mutex.h"
#include "engine/scoring/backend.h"

namespace glyphd {

// A run of a scan's requests, as a scan of its own.
class Sample {
 public:
  Sample(const Scan& whole, std::size_t first_request, std::size_t count);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  // Whether the serial loop gives it the same answers. `results` and `matches` are those of the whole scan.
  [[nodiscard]] bool Agrees(const Ranking& ranking, std::span<const Result> results) const;
  [[nodiscard]] bool Agrees(std::span<const Match> matches) const;

  const std::size_t first;
  const Shortlists shortlists;
  const Scan scan;
};

// Chooses what to score again: `share` of the requests, as far as ten times that share of the kernel's time pays
// for it. From a share of a tenth, time is no object. Safe from any thread.
class Sampler {
 public:
  explicit Sampler(double share) : share_(share), owed_(share > 0 ? 1 : 0) {}

  [[nodiscard]] bool AtAnyCost() const { return share_ >= 0.1; }
  // For a scan that a kernel has just done. False if a sample is due, and `agrees` says no.
  bool Passes(const Scan& scan, std::chrono::nanoseconds kernel_time, const std::function<bool(const Sample&)>& agrees);

 private:
  using Duration = std::chrono::duration<double>;

  const double share_;
  Mutex mutex_;
  double owed_ GUARDED_BY(mutex_);  // Requests
  Duration allowance_ GUARDED_BY(mutex_){};
  std::minstd_rand random_ GUARDED_BY(mutex_);
};

// Puts a scan to a kernel and to the serial loop. `ranking` is null for Below. The kernel's own failures are thrown.
bool AnswersRight(Scorer& kernel, const Scan& scan, const Ranking* ranking);
// The same for each kind of question, on made-up records.
bool PassesSelfTest(Scorer& kernel, const Model& model);

}  // namespace glyphd
