#include "server/observe/instruments.h"

#include <string>

#include "glyphd/error.h"

namespace glyphd {
namespace {

prometheus::Counter& NewCounter(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add({});
}

prometheus::Histogram& NewHistogram(prometheus::Registry& registry, const char* name, const char* help,
                                    const std::vector<double>& bounds) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add({}, bounds);
}

prometheus::Histogram& NewTimer(prometheus::Registry& registry, const char* name, const char* help) {
  return NewHistogram(registry, name, help, {1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10});
}

double SumOf(const prometheus::Histogram& histogram) { return histogram.Collect().histogram.sample_sum; }

}  // namespace

Instruments::Instruments()
    : requests(NewCounter(registry, "glyphd_requests_total", "Records scored.")),
      device_requests(NewCounter(registry, "glyphd_device_requests_total", "Records scored by OpenCL launches.")),
      launches(NewCounter(registry, "glyphd_kernel_launches_total", "OpenCL launches.")),
      pairs(NewCounter(registry, "glyphd_pairs_total", "Pairs of a request and a candidate that were asked about.")),
      skipped_pairs(NewCounter(registry, "glyphd_skipped_pairs_total", "Pairs that the sieve ruled out unscored.")),
      connections_opened(NewCounter(registry, "glyphd_connections_opened_total", "Client connections accepted.")),
      connections_refused(NewCounter(registry, "glyphd_connections_refused_total", "Client connections turned away.")),
      slow_commands(NewCounter(registry, "glyphd_slow_commands_total", "Commands that took longer than slow_command.")),
      connections(prometheus::BuildGauge()
                      .Name("glyphd_connections")
                      .Help("Client connections now open.")
                      .Register(registry)
                      .Add({})),
      batch_size(NewHistogram(registry, "glyphd_batch_size_records", "Records in a batch.",
                              {kBatchSizeBounds.begin(), kBatchSizeBounds.end()})),
      queue_time(NewTimer(registry, "glyphd_queue_seconds", "The wait of a batch's oldest request.")),
      scoring_time(NewTimer(registry, "glyphd_scoring_seconds", "Time to score a batch, on any backend.")),
      transfer_time(NewTimer(registry, "glyphd_transfer_seconds", "A launched batch's time in copies.")),
      kernel_time(NewTimer(registry, "glyphd_kernel_seconds", "A launched batch's time in kernels.")) {
  auto& batch_family = prometheus::BuildCounter()
                           .Name("glyphd_batches_total")
                           .Help("Batches, by the backend that scored them and by why they left the queue.")
                           .Register(registry);
  for (std::size_t backend = 0; backend < kBackends.size(); ++backend) {
    for (std::size_t reason = 0; reason < kReasons.size(); ++reason) {
      batches[backend][reason] =
          &batch_family.Add({{"backend", std::string(kBackends[backend])}, {"reason", std::string(kReasons[reason])}});
    }
  }
  auto& error_family =
      prometheus::BuildCounter().Name("glyphd_errors_total").Help("Error replies, by kind.").Register(registry);
  for (int kind = 0; kind <= static_cast<int>(ErrorKind::kDevice); ++kind) {
    errors.push_back(&error_family.Add({{"kind", std::string(Name(static_cast<ErrorKind>(kind)))}}));
  }
}

Totals Instruments::Read() const {
  Totals totals{.requests = requests.Value(),
                .device_requests = device_requests.Value(),
                .launches = launches.Value(),
                .pairs = pairs.Value(),
                .skipped_pairs = skipped_pairs.Value(),
                .queue_seconds = SumOf(queue_time),
                .scoring_seconds = SumOf(scoring_time),
                .transfer_seconds = SumOf(transfer_time),
                .kernel_seconds = SumOf(kernel_time)};
  for (const prometheus::Counter* kind : errors) totals.errors += kind->Value();
  const auto sizes = batch_size.Collect().histogram;
  for (std::size_t bucket = 0; bucket < totals.batch_sizes.size(); ++bucket) {
    const auto so_far = static_cast<double>(sizes.bucket[bucket].cumulative_count);
    totals.batch_sizes[bucket] = so_far - totals.batches;
    totals.batches = so_far;
  }
  return totals;
}

}  // namespace glyphd
