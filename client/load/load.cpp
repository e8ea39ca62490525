#include "client/load/load.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

namespace glyphd {
namespace {

// Buckets are 1% wide, and reach from a nanosecond to three hours.
constexpr double kBucketsPerE = 100;
constexpr std::size_t kLatencyBuckets = 3000;
constexpr std::size_t kMostBytesInFlight = std::size_t{16} << 20;

}  // namespace

Load::Load(const client::Options& server, std::size_t connections, std::vector<client::Request> commands,
           std::size_t records)
    : commands_(std::move(commands)), records_(records) {
  for (std::size_t made = 0; made < connections; ++made) {
    connections_.push_back(std::make_unique<client::Client>(server));
    connections_.back()->Call(client::Ping());
  }
}

LoadStep Load::ClosedLoop(std::size_t pipeline, Clock::duration duration) {
  Begin(duration);
  for (std::size_t depth = 0; depth < pipeline; ++depth) {
    for (const auto& connection : connections_) Send(*connection, Clock::now(), true);
  }
  return Finish();
}

LoadStep Load::Poisson(double requests_per_second, Clock::duration duration) {
  prctl(PR_SET_TIMERSLACK, 1);  // Otherwise each sleep ends 50 microseconds late, and that would count as latency
  std::mt19937_64 random(std::random_device{}());
  std::exponential_distribution<double> gap(requests_per_second / static_cast<double>(records_));
  const std::size_t most_in_flight = std::max<std::size_t>(kMostBytesInFlight / commands_[0].bytes.size(), 4);
  const double seconds = std::chrono::duration<double>(duration).count();

  Begin(duration);
  std::size_t turn = 0;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): the gaps are random
  for (double at = 0; at < seconds; at += gap(random)) {
    const auto due = start_ + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(at));
    std::this_thread::sleep_until(due);
    {
      std::unique_lock lock(mutex_);
      replied_.wait(lock, [&] { return in_flight_ < most_in_flight; });
      // Far past the daemon's capacity, sending all that fell due could take without end.
      if (failure_ || Clock::now() > end_ + duration) break;
    }
    Send(*connections_[turn++ % connections_.size()], due, false);
  }
  LoadStep step = Finish();
  step.offered = requests_per_second;
  return step;
}

void Load::Begin(Clock::duration duration) {
  batches_before_ = Batches();
  latencies_.assign(kLatencyBuckets, 0);
  start_ = Clock::now();
  end_ = start_ + duration;
}

void Load::Send(client::Client& connection, Clock::time_point due, bool repeat) {
  std::unique_lock sending(mutex_);
  ++in_flight_;
  const client::Request& command = commands_[sent_++ % commands_.size()];
  sending.unlock();
  connection.Start(command, [this, &connection, due, repeat](const std::exception_ptr& error, client::Reply&&) {
    const auto now = Clock::now();
    if (repeat && !error && now < end_) Send(connection, now, true);
    const double nanoseconds = std::chrono::duration<double, std::nano>(now - due).count();
    const auto bucket = static_cast<std::size_t>(std::lround(kBucketsPerE * std::log(std::max(nanoseconds, 1.0))));
    const std::scoped_lock lock(mutex_);
    ++latencies_[std::min(bucket, kLatencyBuckets - 1)];
    if (!failure_) failure_ = error;
    if (--in_flight_ == 0 || !repeat) replied_.notify_one();
  });
}

LoadStep Load::Finish() {
  {
    std::unique_lock lock(mutex_);
    replied_.wait(lock, [&] { return in_flight_ == 0; });
  }
  if (failure_) std::rethrow_exception(failure_);
  const double seconds = std::chrono::duration<double>(std::max(Clock::now(), end_) - start_).count();
  const std::uint64_t commands = std::accumulate(latencies_.begin(), latencies_.end(), std::uint64_t{0});
  const double batches = Batches() - batches_before_;
  return {.answered = static_cast<double>(commands * records_) / seconds,
          .p50 = Quantile(0.5),
          .p99 = Quantile(0.99),
          .p999 = Quantile(0.999),
          .longest = Quantile(1),
          .mean_batch = batches > 0 ? static_cast<double>(commands * records_) / batches : 0,
          .commands = commands};
}

double Load::Batches() const {
  constexpr std::string_view kField = " batches=";
  double batches = 0;
  for (const auto& connection : connections_) {
    const std::string line = connection->Call(client::Raw({"CLIENT", "INFO"})).text;
    if (const std::size_t at = line.find(kField); at != std::string::npos)
      batches += std::stod(line.substr(at + kField.size()));
  }
  return batches;
}

double Load::Quantile(double share) const {
  std::vector<std::uint64_t> so_far(latencies_.size());
  std::partial_sum(latencies_.begin(), latencies_.end(), so_far.begin());
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(so_far.back())));
  return std::exp(static_cast<double>(std::ranges::lower_bound(so_far, rank) - so_far.begin()) / kBucketsPerE) / 1e9;
}

}  // namespace glyphd
