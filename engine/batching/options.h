// What the users of batching set, and what they are told.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/scoring/backend.h"

namespace glyphd {

using Ticket = std::uint64_t;  // Names a job; later jobs have higher tickets

struct BatchOptions {
  std::size_t max_batch = 131072;
  std::chrono::microseconds max_wait{0};
  std::chrono::microseconds max_launch{20000};  // Batches are cut to take about this long
  std::size_t max_queued_records = 1 << 20;
  std::size_t max_queued_bytes = std::size_t{128} << 20;
  std::chrono::milliseconds max_queue_time{10000};  // A job that has not started by then gets kBusy
};

struct DeviceOptions {
  std::string name;            // For the log
  bool always_launch = false;  // Even for one request, and even if its kernel must be built first
  bool gpu = false;
  double check_share = 0.001;  // Of the device's results, the share that is scored again by the serial loop
  std::chrono::milliseconds launch_timeout{30000};
  std::chrono::milliseconds build_after{0};  // Of the host's time on batches that would have repaid a launch
};

struct BatchReport {
  enum class Reason { kIdle, kFull, kWaited, kOnTheSpot, kLearn };  // Why the batch left
  // One caller's requests in the batch.
  struct Share {
    std::uint64_t client;
    std::size_t requests;
    bool first_pass;  // Otherwise they were counted in an earlier batch, against another part of the library
    std::chrono::nanoseconds queued{};  // The job's wait for this batch
  };

  Reason reason;
  std::string_view library;
  std::vector<Share> shares;
  std::chrono::nanoseconds queued{};  // The wait of its oldest request
  std::chrono::nanoseconds scoring{};
  Work work;
};

struct DeviceStatus {
  std::string backend;     // "opencl", "host" or "reference"
  std::string device;      // Empty without one
  bool building = false;   // Kernels are being built, or wait to be
  bool set_aside = false;  // The device gave a wrong answer or an error, and has not yet passed its self-test
  bool hung = false;       // A launch is overdue
  std::uint64_t mismatches = 0;
  std::uint64_t errors = 0;
  std::uint64_t hangs = 0;
};

}  // namespace glyphd
