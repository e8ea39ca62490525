#include "server/observe/telemetry.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/engine.h"
#include "engine/model/out_of_memory.h"
#include "server/observe/history.h"
#include "server/observe/instruments.h"
#include "server/observe/ledger.h"
#include "server/observe/load.h"
#include "server/observe/slow_log.h"

namespace glyphd {
namespace {

std::map<std::string, double> BusiestLibraries(const std::vector<UsageRow>& rows) {
  constexpr std::size_t kMost = 4;
  std::map<std::string, double> all;
  for (const UsageRow& row : rows) all[row.library] += row.usage.busy_seconds;
  std::map<std::string, double> busiest;
  while (!all.empty() && busiest.size() < kMost) {
    busiest.insert(all.extract(std::ranges::max_element(all, {}, [](const auto& each) { return each.second; })));
  }
  return busiest;
}

}  // namespace

struct Telemetry::State {
  explicit State(std::size_t max_series) : ledger(max_series) {}

  Instruments instruments;
  History::Clock::time_point sampled = History::Clock::now();
  History history{sampled};
  Ledger ledger;
  SlowLog slow_log;
  LoadMeter meter;
  Mutex mutex;
  std::shared_ptr<const Load> load GUARDED_BY(mutex) = std::make_shared<Load>();
};

Telemetry::Telemetry(std::size_t max_metric_libraries) : state_(std::make_unique<State>(max_metric_libraries)) {}

Telemetry::~Telemetry() = default;

void Telemetry::RecordBatch(const BatchReport& batch) {
  ErrorOf([&] { state_->ledger.Scored(batch); });
  Instruments& instruments = state_->instruments;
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

void Telemetry::RecordAnswered(std::span<const Finished> questions) {
  ErrorOf([&] { state_->ledger.Answered(questions); });
  for (const Finished& each : questions) RecordIfSlow(each);
}

void Telemetry::RecordIfSlow(const Finished& command) {
  if (command.elapsed <= slow_command_.load(std::memory_order_relaxed)) return;
  state_->instruments.slow_commands.Increment(static_cast<double>(command.commands));
  ErrorOf([&] {
    SlowLog::Entry entry{.start = std::chrono::system_clock::now() - command.elapsed,
                         .elapsed = command.elapsed,
                         .words = {std::string(command.command)},
                         .client = state_->ledger.Find(command.client).client};
    if (!command.library.empty()) entry.words.emplace_back(command.library);
    if (command.records > 0) entry.words.push_back(fmt::format("records={}", command.records));
    if (command.commands > 1) entry.words.push_back(fmt::format("commands={}", command.commands));
    state_->slow_log.Add(std::move(entry));
  });
}

void Telemetry::RecordError(ErrorKind kind, std::size_t count) {
  const auto position = static_cast<std::size_t>(kind);
  state_->instruments.errors[position < state_->instruments.errors.size() ? position : 0]->Increment(
      static_cast<double>(count));
}

void Telemetry::RecordConnectionOpened(std::uint64_t client, const std::string& address) {
  RecordName(client, address, "");
  state_->instruments.connections_opened.Increment();
  state_->instruments.connections.Increment();
}

void Telemetry::RecordName(std::uint64_t client, const std::string& address, const std::string& name) {
  ErrorOf([&] { state_->ledger.Name({client, address, name}); });
}

void Telemetry::RecordConnectionClosed(std::uint64_t client) {
  state_->ledger.Close(client);
  state_->instruments.connections.Decrement();
}

void Telemetry::RecordConnectionRefused() { state_->instruments.connections_refused.Increment(); }

std::string Telemetry::Info() const {
  const Totals totals = state_->instruments.Read();
  const Stretch recent = state_->history.Recent();
  std::string lines;
  const auto add = [&](std::string_view key, double value) { lines += fmt::format("{}:{:.0f}\r\n", key, value); };
  add("uptime_in_seconds", std::floor(InSeconds(std::chrono::system_clock::now() - state_->instruments.started)));
  add("connected_clients", state_->instruments.connections.Value());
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

void Telemetry::Sample(const Engine& engine) {
  State& state = *state_;
  const auto now = History::Clock::now();
  Ledger::Rows queued;
  engine.ForEachJob([&](const Job& job, History::Clock::time_point since) {
    job.ForEachCaller(0, job.requests.size(), [&](std::uint64_t client, std::size_t requests) {
      UsageRow& row = queued[Ledger::Key(client, job.library_name)];
      row.queued_records += static_cast<double>(requests);
      row.stalled_seconds = std::max(row.stalled_seconds, InSeconds(now - since));
    });
  });
  std::vector<UsageRow> step = state.ledger.EndStep(std::move(queued));
  state.history.Add(now, state.instruments.Read(), state.ledger.AllLatencies(), engine.QueuedRecords(),
                    BusiestLibraries(step));
  const double seconds = InSeconds(now - std::exchange(state.sampled, now));
  const auto load = std::make_shared<Load>(state.meter.Add(std::move(step), seconds, InSeconds(slow_command_.load())));
  for (UsageRow& row : load->clients) row.closed = state.ledger.Find(row.client.id).client.id != row.client.id;
  std::map<std::string, double> busy;
  for (const UsageRow& row : load->libraries) busy[row.library] = load->Share(row.usage.busy_seconds);
  state.ledger.KeepSeriesOf(engine.Libraries().Names());
  state.ledger.Promote(busy);
  const Lock lock(state.mutex);
  state.load = load;
}

std::shared_ptr<const Load> Telemetry::RecentLoad() const {
  const Lock lock(state_->mutex);
  return state_->load;
}

const History& Telemetry::GetHistory() const { return state_->history; }
const Instruments& Telemetry::GetInstruments() const { return state_->instruments; }
Ledger& Telemetry::GetLedger() { return state_->ledger; }
SlowLog& Telemetry::GetSlowLog() { return state_->slow_log; }

}  // namespace glyphd
