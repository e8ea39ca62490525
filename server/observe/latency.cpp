#include "server/observe/latency.h"

#include <algorithm>
#include <bit>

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

void Latencies::Add(std::chrono::nanoseconds elapsed, std::uint64_t count) {
  counts[BucketOf(elapsed)] += count;
  seconds += InSeconds(elapsed) * static_cast<double>(count);
}

void Latencies::operator+=(const Latencies& more) {
  for (const auto& [bucket, count] : more.counts) counts[bucket] += count;
  seconds += more.seconds;
}

std::uint64_t Latencies::Count() const {
  std::uint64_t total = 0;
  for (const auto& [bucket, count] : counts) total += count;
  return total;
}

std::optional<double> Latencies::Quantile(double share) const {
  double left = share * static_cast<double>(Count());
  for (const auto& [bucket, whole_count] : counts) {
    const auto count = static_cast<double>(whole_count);
    if (count > 0 && left <= count) {
      return StartSeconds(bucket) + (StartSeconds(bucket + 1) - StartSeconds(bucket)) * left / count;
    }
    left -= count;
  }
  return std::nullopt;
}

Latencies Latencies::Since(const Latencies& earlier) const {
  Latencies difference{counts, seconds - earlier.seconds};
  for (const auto& [bucket, count] : earlier.counts) difference.counts[bucket] -= count;
  return difference;
}

}  // namespace glyphd
