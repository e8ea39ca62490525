#include "server/observe/history.h"

#include <algorithm>
#include <functional>

namespace glyphd {

Totals Totals::Since(const Totals& earlier) const {
  Totals difference = *this;
  for (const auto member : {&Totals::requests, &Totals::device_requests, &Totals::launches, &Totals::pairs,
                            &Totals::skipped_pairs, &Totals::queue_seconds, &Totals::scoring_seconds,
                            &Totals::transfer_seconds, &Totals::kernel_seconds, &Totals::errors, &Totals::batches}) {
    difference.*member -= earlier.*member;
  }
  std::ranges::transform(batch_sizes, earlier.batch_sizes, difference.batch_sizes.begin(), std::minus{});
  return difference;
}

History::History(Clock::time_point start) : start_(start), readings_(1) {}

void History::Add(Clock::time_point now, const Totals& totals, const Latencies& latencies, std::size_t queued_records,
                  std::map<std::string, double> busy_seconds) {
  const Reading reading{InSeconds(now - start_), totals, latencies, queued_records};
  const Lock lock(mutex_);
  steps_.push_back(Between(readings_.back(), reading));
  steps_.back().busy_seconds = std::move(busy_seconds);
  readings_.push_back(reading);
  if (steps_.size() > kSteps) steps_.pop_front();
  if (readings_.size() > kRecentSteps + 1) readings_.pop_front();
}

std::vector<Stretch> History::After(double end) const {
  const Lock lock(mutex_);
  return {std::ranges::upper_bound(steps_, end, {}, &Stretch::end), steps_.end()};
}

Stretch History::Recent() const {
  const Lock lock(mutex_);
  return Between(readings_.front(), readings_.back());
}

Stretch History::Between(const Reading& first, const Reading& last) {
  const Latencies latencies = last.latencies.Since(first.latencies);
  return {.end = last.time,
          .seconds = last.time - first.time,
          .work = last.totals.Since(first.totals),
          .p50 = latencies.Quantile(0.5),
          .p99 = latencies.Quantile(0.99),
          .p999 = latencies.Quantile(0.999),
          .queued_records = last.queued_records};
}

}  // namespace glyphd
