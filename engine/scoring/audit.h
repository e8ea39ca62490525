// Checking a device's answers against the host's.
#pragma once

#include <chrono>
#include <cstdint>
#include <random>
#include <span>

#include "engine/model/mutex.h"
#include "engine/scoring/backend.h"

namespace glyphd {

// A run of a scan's requests.
struct Sample {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Chooses what to score again: `share` of the requests, as far as ten times that share of the device's time pays
// for it. From a share of a tenth, time is no object. Safe from any thread.
class Sampler {
 public:
  explicit Sampler(double share) : share_(share), owed_(share > 0 ? 1 : 0) {}

  // For a scan that the device has just done.
  Sample Draw(std::size_t requests, std::chrono::nanoseconds device_time);
  void Charge(const Sample& sample, std::chrono::nanoseconds host_time);

 private:
  using Duration = std::chrono::duration<double>;

  const double share_;
  Mutex mutex_;
  double owed_ GUARDED_BY(mutex_);  // Requests
  Duration allowance_ GUARDED_BY(mutex_){};
  Duration time_each_ GUARDED_BY(mutex_) = std::chrono::microseconds(10);
  std::minstd_rand random_ GUARDED_BY(mutex_);
};

// Whether `host` gives the sample the same answers. `results` and `matches` are those of the whole scan.
bool SameBest(Backend& host, const Scan& scan, const Sample& sample, const Ranking& ranking,
              std::span<const Result> results);
bool SameBelow(Backend& host, const Scan& scan, const Sample& sample, std::span<const Match> matches);

// Builds the kernels for a model and puts each kind of question to them. Returns whether all the answers were the
// host's; the device's own failures are thrown.
bool PassesSelfTest(Scorer& device, Backend& host, const Model& model);

}  // namespace glyphd
