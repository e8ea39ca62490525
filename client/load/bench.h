// `glyphctl bench`: loads a running daemon, and reports throughput and latency.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "glyphd/client.h"

namespace glyphd {

struct BenchOptions {
  std::string library;
  std::vector<Record> requests;  // Sent round and round; empty for noisy copies of the library's own entries
  std::size_t connections = 1;
  std::size_t pipeline = 1;                   // Closed loop: the commands that each connection keeps in flight
  std::size_t records = 1;                    // In each command
  double rate = 0;                            // Requests a second, arriving as a Poisson process; 0 for the closed loop
  bool sweep = false;                         // Find the highest rate, then offer shares of it
  std::chrono::duration<double> duration{3};  // Of each step
  std::filesystem::path plot;                 // An SVG of latency against throughput; empty for none
  bool csv = false;
};

// Writes a row to `out` as each step ends. Throws Error, at the first command that fails.
void RunBench(const client::Options& server, const BenchOptions& options, std::ostream& out);

}  // namespace glyphd
