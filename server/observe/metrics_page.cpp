#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <limits>

#include "server/observe/instruments.h"
#include "server/observe/pages.h"

namespace glyphd {
namespace {

prometheus::Family<prometheus::Gauge>& GaugeFamily(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

void AddDaemonState(prometheus::Registry& registry, const Observed& observed) {
  const DeviceStatus device = observed.engine.Status();
  GaugeFamily(registry, "glyphd_info", "Always 1; the labels say what is running.")
      .Add({{"version", observed.version}, {"backend", device.backend}, {"device", device.device}})
      .Set(1);
  GaugeFamily(registry, "glyphd_ready", "1 while /readyz succeeds.").Add({}).Set(Readiness(observed) == "ready");
  GaugeFamily(registry, "glyphd_queue_records", "Records waiting for a batch.")
      .Add({})
      .Set(static_cast<double>(observed.engine.QueuedRecords()));
  GaugeFamily(registry, "glyphd_device_set_aside", "1 while the host stands in for a device that failed.")
      .Add({})
      .Set(device.set_aside);
  GaugeFamily(registry, "glyphd_device_hung", "1 while a launch is overdue.").Add({}).Set(device.hung);
  auto& faults = prometheus::BuildCounter()
                     .Name("glyphd_device_faults_total")
                     .Help("Wrong answers, errors and overdue launches of the device.")
                     .Register(registry);
  faults.Add({{"kind", "mismatch"}}).Increment(static_cast<double>(device.mismatches));
  faults.Add({{"kind", "error"}}).Increment(static_cast<double>(device.errors));
  faults.Add({{"kind", "hang"}}).Increment(static_cast<double>(device.hangs));
}

void AddLibraryState(prometheus::Registry& registry, const Catalog& catalog) {
  auto& entries = GaugeFamily(registry, "glyphd_library_entries", "Entries in a library.");
  auto& damaged = GaugeFamily(registry, "glyphd_damaged_libraries", "Libraries whose file cannot be used.").Add({});
  for (const std::string& name : catalog.Names()) {
    try {
      const auto size = static_cast<double>(catalog.Get(name)->Size());
      entries.Add({{"library", name}}).Set(size);
    } catch (const Error& error) {
      if (error.Kind() == ErrorKind::kStorage) damaged.Increment();  // Otherwise it has just been dropped
    }
  }
}

void AddProcessState(prometheus::Registry& registry, std::chrono::system_clock::time_point started) {
  GaugeFamily(registry, "process_start_time_seconds", "When the daemon started, in seconds since 1970.")
      .Add({})
      .Set(std::chrono::duration<double>(started.time_since_epoch()).count());
  prometheus::BuildCounter()
      .Name("process_cpu_seconds_total")
      .Help("Processor time used.")
      .Register(registry)
      .Add({})
      .Increment(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  if (double mapped = 0, resident = 0; std::ifstream("/proc/self/statm") >> mapped >> resident) {
    GaugeFamily(registry, "process_resident_memory_bytes", "Memory in use.").Add({}).Set(resident * getpagesize());
  }
}

// One bucket for each doubling.
prometheus::MetricFamily CommandTimeFamily(const Latencies& latencies) {
  prometheus::ClientMetric metric;
  auto& histogram = metric.histogram;
  for (std::size_t bucket = 0; bucket < Latencies::kBuckets; ++bucket) {
    if (bucket >= 3 * Latencies::kPerDoubling && bucket % Latencies::kPerDoubling == 0) {
      histogram.bucket.push_back({histogram.sample_count, Latencies::StartSeconds(bucket)});
    }
    histogram.sample_count += latencies.counts[bucket];
  }
  histogram.bucket.push_back({histogram.sample_count, std::numeric_limits<double>::infinity()});
  histogram.sample_sum = latencies.seconds;
  return {"glyphd_command_seconds",
          "A question's total time, from being read to having its reply.",
          prometheus::MetricType::Histogram,
          {metric}};
}

}  // namespace

std::string MetricsPage(const Observed& observed) {
  const Instruments& instruments = observed.telemetry.GetInstruments();
  prometheus::Registry state;
  AddDaemonState(state, observed);
  AddLibraryState(state, observed.engine.Libraries());
  AddProcessState(state, instruments.started);

  std::vector<prometheus::MetricFamily> families = instruments.registry.Collect();
  families.push_back(CommandTimeFamily(instruments.command_time.Read()));
  for (prometheus::MetricFamily& family : state.Collect()) families.push_back(std::move(family));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace glyphd
