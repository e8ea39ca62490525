// A histogram of durations that is fine enough for percentiles, and takes many equal observations at once.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

namespace glyphd {

inline double InSeconds(std::chrono::nanoseconds elapsed) { return std::chrono::duration<double>(elapsed).count(); }

// Each doubling from 1 microsecond to 67 seconds is cut into kPerDoubling buckets of equal width.
struct Latencies {
  static constexpr std::size_t kPerDoubling = 8;
  static constexpr std::size_t kBuckets = 27 * kPerDoubling + 1;  // The last has no end

  static std::size_t BucketOf(std::chrono::nanoseconds elapsed);
  static double StartSeconds(std::size_t bucket);

  void Add(std::chrono::nanoseconds elapsed, std::uint64_t count);
  void operator+=(const Latencies& more);
  [[nodiscard]] std::uint64_t Count() const;
  // The seconds within which `share` of the observations fall; nullopt if there are none.
  [[nodiscard]] std::optional<double> Quantile(double share) const;
  [[nodiscard]] Latencies Since(const Latencies& earlier) const;

  std::map<std::size_t, std::uint64_t> counts;  // By bucket. Every client has its own, and uses few
  double seconds = 0;
};

}  // namespace glyphd
