// What a client has asked of a library, and what that cost.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/observe/latency.h"

namespace glyphd {

struct Usage {
  void operator+=(const Usage& more) {
    requests += more.requests;
    busy_seconds += more.busy_seconds;
    turns += more.turns;
    batches += more.batches;
    queue_seconds += more.queue_seconds;
    latencies += more.latencies;
  }

  double requests = 0;
  double busy_seconds = 0;   // Its part of each batch's scoring time, by its share of the requests
  double turns = 0;          // A job has a turn in each batch that holds some of it
  double queue_seconds = 0;  // The waits for those turns
  Latencies latencies;       // Of questions
  double batches = 0;        // Its part of each batch, by its share of the requests, at their first pass
};

struct Caller {
  std::uint64_t id = 0;
  std::string address;
  std::string name;
};

// One client's use of one library during a few seconds.
struct UsageRow {
  Caller client;
  std::string library;
  Usage usage;
  double queued_records = 0;           // At the end
  double stalled_seconds = 0;          // The longest that one of those jobs had then gone without a turn
  std::optional<double> usual_median;  // The lowest median that it has lately had for questions of this size
  bool closed = false;
  std::size_t connections = 1;  // Where it sums those of a process, `client` is the busiest
};

}  // namespace glyphd
