#include "server/observe/telemetry.h"

#include <fmt/format.h>

#include <cmath>

#include "server/observe/history.h"
#include "server/observe/instruments.h"

namespace glyphd {
namespace {

double InSeconds(std::chrono::nanoseconds elapsed) { return std::chrono::duration<double>(elapsed).count(); }

}  // namespace

Telemetry::Telemetry()
    : instruments_(std::make_unique<Instruments>()), history_(std::make_unique<History>(History::Clock::now())) {}

Telemetry::~Telemetry() = default;

void Telemetry::RecordBatch(const BatchReport& batch) {
  Instruments& instruments = *instruments_;
  const Work& work = batch.work;
  double size = 0;
  double new_requests = 0;
  for (const BatchReport::Share& share : batch.shares) {
    size += static_cast<double>(share.requests);
    if (share.first_pass) new_requests += static_cast<double>(share.requests);
  }
  // A question to an empty library reaches no backend, and counts as the host's.
  const std::size_t backend = work.backend == "opencl" ? 0 : work.backend == "reference" ? 2 : 1;
  instruments.batches[backend][static_cast<std::size_t>(batch.reason)]->Increment();
  instruments.requests.Increment(new_requests);
  instruments.batch_size.Observe(size);
  instruments.pairs.Increment(static_cast<double>(work.pairs));
  instruments.skipped_pairs.Increment(static_cast<double>(work.skipped_pairs));
  instruments.queue_time.Observe(InSeconds(batch.queued));
  instruments.scoring_time.Observe(InSeconds(batch.scoring));
  if (work.launches == 0) return;
  instruments.device_requests.Increment(new_requests);
  instruments.launches.Increment(static_cast<double>(work.launches));
  instruments.transfer_time.Observe(InSeconds(work.transfer));
  instruments.kernel_time.Observe(InSeconds(work.kernel));
}

void Telemetry::RecordAnswered(std::size_t commands, std::chrono::nanoseconds elapsed) {
  instruments_->command_time.Add(elapsed, commands);
}

void Telemetry::RecordError(ErrorKind kind, std::size_t count) {
  const auto position = static_cast<std::size_t>(kind);
  instruments_->errors[position < instruments_->errors.size() ? position : 0]->Increment(static_cast<double>(count));
}

void Telemetry::RecordConnectionOpened() {
  instruments_->connections_opened.Increment();
  instruments_->connections.Increment();
}

void Telemetry::RecordConnectionClosed() { instruments_->connections.Decrement(); }

void Telemetry::RecordConnectionRefused() { instruments_->connections_refused.Increment(); }

std::string Telemetry::Info() const {
  const Totals totals = instruments_->Read();
  const Stretch recent = history_->Recent();
  std::string lines;
  const auto add = [&](std::string_view key, double value) { lines += fmt::format("{}:{:.0f}\r\n", key, value); };
  add("uptime_in_seconds", std::floor(InSeconds(std::chrono::system_clock::now() - instruments_->started)));
  add("connected_clients", instruments_->connections.Value());
  add("requests_total", totals.requests);
  add("batches_total", totals.batches);
  add("kernel_launches_total", totals.launches);
  add("pairs_total", totals.pairs);
  add("skipped_pairs_total", totals.skipped_pairs);
  add("errors_total", totals.errors);
  if (recent.seconds > 0) add("recent_requests_per_second", recent.work.requests / recent.seconds);
  if (recent.p50) {
    add("recent_p50_microseconds", *recent.p50 * 1e6);
    add("recent_p99_microseconds", *recent.p99 * 1e6);
    add("recent_p999_microseconds", *recent.p999 * 1e6);
  }
  return lines;
}

void Telemetry::Sample(std::size_t queued_records) {
  history_->Add(History::Clock::now(), instruments_->Read(), instruments_->command_time.Read(), queued_records);
}

}  // namespace glyphd
