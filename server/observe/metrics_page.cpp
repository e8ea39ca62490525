#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <limits>

#include "server/observe/instruments.h"
#include "server/observe/ledger.h"
#include "server/observe/load.h"
#include "server/observe/pages.h"

namespace glyphd {
namespace {

using Families = std::vector<prometheus::MetricFamily>;
using MetricType = prometheus::MetricType;

// A metric has a member for each type, and its family's type says which one is written.
prometheus::ClientMetric MetricOf(double value, std::vector<prometheus::ClientMetric::Label> labels = {}) {
  return {.label = std::move(labels), .counter = {value}, .gauge = {value}};
}

void AddGauge(Families& families, const char* name, const char* help, double value) {
  families.push_back({name, help, MetricType::Gauge, {MetricOf(value)}});
}

void AddDaemonState(Families& families, const Observed& observed) {
  const DeviceStatus device = observed.engine.Status();
  const auto info =
      MetricOf(1, {{"backend", device.backend}, {"device", device.device}, {"version", observed.version}});
  families.push_back({"glyphd_info", "Always 1; the labels say what is running.", MetricType::Gauge, {info}});
  AddGauge(families, "glyphd_ready", "1 while /readyz succeeds.", Readiness(observed) == "ready");
  const bool slow = observed.telemetry.RecentLoad()->state == "slow";
  AddGauge(families, "glyphd_slow", "1 while the dashboard's badge says slow.", slow);
  const auto queued = static_cast<double>(observed.engine.QueuedRecords());
  AddGauge(families, "glyphd_queue_records", "Records waiting for a batch.", queued);
  AddGauge(families, "glyphd_device_set_aside", "1 while the host stands in for a device that failed.",
           device.set_aside);
  AddGauge(families, "glyphd_device_missing", "1 if the backend auto found no device to use.",
           observed.wants_device && device.backend != "opencl");
  AddGauge(families, "glyphd_device_hung", "1 while a launch is overdue.", device.hung);
  const auto faults = [](const char* kind, double count) { return MetricOf(count, {{"kind", kind}}); };
  families.push_back(
      {"glyphd_device_faults_total",
       "Wrong answers, errors and overdue launches of the device.",
       MetricType::Counter,
       {faults("mismatch", static_cast<double>(device.mismatches)), faults("error", static_cast<double>(device.errors)),
        faults("hang", static_cast<double>(device.hangs))}});
}

void AddLibraryState(Families& families, const Catalog& catalog) {
  std::vector<prometheus::ClientMetric> entries;
  double damaged = 0;
  for (const std::string& name : catalog.Names()) {
    try {
      entries.push_back(MetricOf(static_cast<double>(catalog.Get(name)->Size()), {{"library", name}}));
    } catch (const Error& error) {
      if (error.Kind() == ErrorKind::kStorage) ++damaged;  // Otherwise it is loading, or just dropped
    }
  }
  families.push_back({"glyphd_library_entries", "Entries in a library.", MetricType::Gauge, entries});
  AddGauge(families, "glyphd_damaged_libraries", "Libraries whose file cannot be used.", damaged);
}

void AddProcessState(Families& families, std::chrono::system_clock::time_point started) {
  const double start = InSeconds(started.time_since_epoch());
  AddGauge(families, "process_start_time_seconds", "When the daemon started, in seconds since 1970.", start);
  const double used = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  families.push_back({"process_cpu_seconds_total", "Processor time used.", MetricType::Counter, {MetricOf(used)}});
  if (double mapped = 0, resident = 0; std::ifstream("/proc/self/statm") >> mapped >> resident) {
    AddGauge(families, "process_resident_memory_bytes", "Memory in use.", resident * getpagesize());
  }
}

// From 4 microseconds up, with one bucket for every so many doublings.
prometheus::ClientMetric::Histogram AsHistogram(const Latencies& latencies, std::size_t doublings) {
  prometheus::ClientMetric::Histogram histogram{latencies.Count(), latencies.seconds};
  std::uint64_t below = 0;
  auto next = latencies.counts.begin();
  for (std::size_t edge = 3 * Latencies::kPerDoubling; edge < Latencies::kBuckets;
       edge += doublings * Latencies::kPerDoubling) {
    for (; next != latencies.counts.end() && next->first < edge; ++next) below += next->second;
    histogram.bucket.push_back({below, Latencies::StartSeconds(edge)});
  }
  histogram.bucket.push_back({histogram.sample_count, std::numeric_limits<double>::infinity()});
  return histogram;
}

void AddUsage(Families& families, const Observed& observed) {
  Ledger& ledger = observed.telemetry.GetLedger();
  families.push_back({"glyphd_command_seconds",
                      "A question's total time, from being read to having its reply.",
                      MetricType::Histogram,
                      {{.histogram = AsHistogram(ledger.AllLatencies(), 1)}}});

  ledger.KeepSeriesOf(observed.engine.Libraries().Names());
  const Ledger::Series series = ledger.ReadSeries();
  std::map<std::string, double> queued;
  const std::shared_ptr<const Load> load = observed.telemetry.RecentLoad();
  for (const UsageRow& row : load->libraries) {
    queued[series.contains(row.library) ? row.library : Ledger::kOtherLibraries] += row.queued_records;
  }
  std::vector<prometheus::ClientMetric> metrics;
  std::vector<prometheus::ClientMetric> busy;
  for (const auto& [library, usage] : series) {
    busy.push_back(MetricOf(usage.busy_seconds, {{"library", library}}));
    metrics.push_back({.label = {{"library", library}},
                       .counter = {usage.requests},
                       .gauge = {queued[library]},
                       .summary = {static_cast<std::uint64_t>(usage.turns), usage.queue_seconds},
                       .histogram = AsHistogram(usage.latencies, 2)});
  }
  families.insert(
      families.end(),
      {{"glyphd_library_busy_seconds_total", "Time spent scoring for a library.", MetricType::Counter, busy},
       {"glyphd_library_requests_total", "Records scored against a library.", MetricType::Counter, metrics},
       {"glyphd_library_queue_records", "Records in a library's unfinished jobs.", MetricType::Gauge, metrics},
       {"glyphd_library_queue_seconds", "A job's wait for its turn in a batch.", MetricType::Summary, metrics},
       {"glyphd_library_command_seconds", "A question's total time, by library.", MetricType::Histogram, metrics}});
}

}  // namespace

std::string MetricsPage(const Observed& observed) {
  const Instruments& instruments = observed.telemetry.GetInstruments();
  Families families = instruments.registry.Collect();
  AddUsage(families, observed);
  AddDaemonState(families, observed);
  AddLibraryState(families, observed.engine.Libraries());
  AddProcessState(families, instruments.started);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace glyphd
