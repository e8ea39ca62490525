// The search for a kernel variant's fastest settings.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/opencl/opencl.h"

namespace glyphd {

// Work to time, with its right answers.
struct TuningLoad {
  // Neither list is empty.
  TuningLoad(const Model& model, std::vector<Record> library, std::vector<Record> load_requests);

  std::unique_ptr<const Segment> segment;
  std::vector<Record> requests;
  std::vector<Result> expected;
};

struct Trial {
  Tuning tuning;
  std::string rejection;  // Why these settings are of no use; empty if they gave the right answers
  double ratio = 1;       // Their time over that of the best settings so far
};

struct SearchOptions {
  TuningSpace space;
  std::function<std::unique_ptr<Backend>(const Tuning&)> open;
  std::function<void(const Trial&)> tried;
  std::chrono::steady_clock::duration time_limit;  // No trial starts after it
};

struct SearchResult {
  Tuning winner;
  double default_ratio = 1;  // The defaults' time over the winner's, from runs of their own after the search
  bool complete = true;      // False if time ran out
};

// Changes one tunable at a time, for as long as that gains. Throws Error (kDevice) if the defaults are rejected.
SearchResult SearchTunings(const Model& model, std::span<const TuningLoad> loads, const SearchOptions& options);

}  // namespace glyphd
