// Scoring by a direct call of the processors' kernel: for small batches, while a device's kernel is being built, and
// where there is no device to trust.
#pragma once

#include <memory>
#include <string>

#include "engine/scoring/backend.h"

namespace glyphd {

struct HostOptions {
  std::string variant;     // Empty to pick by processor and model
  double check_share = 0;  // Of the results of large scans, the share that the serial loop scores again
  bool sieve = true;       // Off: look at every candidate
};

// A large scan is shared among all usable cores. A variant is used once it has passed its self-test, and until it gives
// a wrong answer; after the last one comes the serial loop.
std::unique_ptr<Backend> MakeHostBackend(const HostOptions& options = {});

}  // namespace glyphd
