// A histogram of durations that is fine enough for percentiles, and takes many equal observations at once.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace glyphd {

// Each doubling from 1 microsecond to 67 seconds is cut into kPerDoubling buckets of equal width.
struct Latencies {
  static constexpr std::size_t kPerDoubling = 8;
  static constexpr std::size_t kBuckets = 27 * kPerDoubling + 1;  // The last has no end

  static std::size_t BucketOf(std::chrono::nanoseconds elapsed);
  static double StartSeconds(std::size_t bucket);

  [[nodiscard]] std::uint64_t Count() const;
  // The seconds within which `share` of the observations fall; nullopt if there are none.
  [[nodiscard]] std::optional<double> Quantile(double share) const;
  [[nodiscard]] Latencies Since(const Latencies& earlier) const;

  std::array<std::uint64_t, kBuckets> counts{};
  double seconds = 0;
};

// Safe from any thread.
class LatencyRecorder {
 public:
  void Add(std::chrono::nanoseconds elapsed, std::uint64_t count);
  [[nodiscard]] Latencies Read() const;

 private:
  std::array<std::atomic<std::uint64_t>, Latencies::kBuckets> counts_{};
  std::atomic<double> seconds_{0};
};

}  // namespace glyphd
