#include "server/observe/latency.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace glyphd {
namespace {

constexpr std::int64_t kNanosecondsPerTick = 1000 / Latencies::kPerDoubling;

}  // namespace

// A bucket's number is a small floating-point number of ticks: an exponent, then three bits of mantissa.
std::size_t Latencies::BucketOf(std::chrono::nanoseconds elapsed) {
  const auto ticks = static_cast<std::uint64_t>(std::max<std::int64_t>(elapsed.count(), 0) / kNanosecondsPerTick);
  const std::size_t shift = std::bit_width(ticks / (2 * kPerDoubling));
  return std::min<std::size_t>(shift * kPerDoubling + (ticks >> shift), kBuckets - 1);
}

double Latencies::StartSeconds(std::size_t bucket) {
  const std::uint64_t ticks =
      bucket < kPerDoubling ? bucket : (kPerDoubling + bucket % kPerDoubling) << (bucket / kPerDoubling - 1);
  return static_cast<double>(ticks * kNanosecondsPerTick) / 1e9;
}

std::uint64_t Latencies::Count() const { return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}); }

std::optional<double> Latencies::Quantile(double share) const {
  double left = share * static_cast<double>(Count());
  for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
    const auto count = static_cast<double>(counts[bucket]);
    if (count > 0 && left <= count) {
      return StartSeconds(bucket) + (StartSeconds(bucket + 1) - StartSeconds(bucket)) * left / count;
    }
    left -= count;
  }
  return std::nullopt;
}

Latencies Latencies::Since(const Latencies& earlier) const {
  Latencies difference{.seconds = seconds - earlier.seconds};
  std::ranges::transform(counts, earlier.counts, difference.counts.begin(), std::minus{});
  return difference;
}

void LatencyRecorder::Add(std::chrono::nanoseconds elapsed, std::uint64_t count) {
  counts_[Latencies::BucketOf(elapsed)].fetch_add(count, std::memory_order_relaxed);
  seconds_.fetch_add(std::chrono::duration<double>(elapsed).count() * static_cast<double>(count),
                     std::memory_order_relaxed);
}

Latencies LatencyRecorder::Read() const {
  Latencies latencies{.seconds = seconds_.load()};
  std::ranges::copy(counts_, latencies.counts.begin());
  return latencies;
}

}  // namespace glyphd
