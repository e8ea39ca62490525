// The counters and histograms behind Telemetry.
#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <array>
#include <chrono>
#include <string_view>
#include <vector>

#include "server/observe/history.h"

namespace glyphd {

// Every series exists from the start, so that recording looks nothing up and a rate of zero is not a gap.
struct Instruments {
  static constexpr std::array<std::string_view, 3> kBackends{"opencl", "host", "reference"};
  // BatchReport::Reason in its order.
  static constexpr std::array<std::string_view, 5> kReasons{"idle", "full", "waited", "on_the_spot", "learn"};

  Instruments();

  [[nodiscard]] Totals Read() const;

  std::chrono::system_clock::time_point started = std::chrono::system_clock::now();
  prometheus::Registry registry;
  prometheus::Counter& requests;
  prometheus::Counter& device_requests;
  prometheus::Counter& launches;
  prometheus::Counter& pairs;
  prometheus::Counter& skipped_pairs;
  prometheus::Counter& connections_opened;
  prometheus::Counter& connections_refused;
  prometheus::Counter& slow_commands;
  prometheus::Gauge& connections;
  prometheus::Histogram& batch_size;
  prometheus::Histogram& queue_time;
  prometheus::Histogram& scoring_time;
  prometheus::Histogram& transfer_time;
  prometheus::Histogram& kernel_time;
  std::array<std::array<prometheus::Counter*, kReasons.size()>, kBackends.size()> batches{};
  std::vector<prometheus::Counter*> errors;  // By ErrorKind
};

}  // namespace glyphd
