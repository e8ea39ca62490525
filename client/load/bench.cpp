#include "client/load/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <ostream>
#include <random>

#include "client/load/load.h"
#include "client/load/plot.h"
#include "proto/figures.h"

namespace glyphd {
namespace {

constexpr std::array kSweepShares{0.01, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0};
constexpr std::size_t kEntriesSampled = 4096;
constexpr std::size_t kRequestsMade = 65536;
constexpr std::size_t kRecordsToSaturate = 8192;
constexpr std::size_t kMostRecordsInFlight = 10'000'000;

std::vector<Record> NoisyEntries(client::Client& daemon, const std::string& library) {
  const std::uint64_t next_id = daemon.Call(client::Describe(library)).next_id;
  std::vector<std::uint32_t> ids(std::min<std::uint64_t>(next_id, kEntriesSampled));
  for (std::size_t at = 0; at < ids.size(); ++at) ids[at] = static_cast<std::uint32_t>(next_id * at / ids.size());
  std::vector<std::optional<Record>> entries;
  if (!ids.empty()) entries = daemon.Call(client::Records(library, ids));
  std::erase(entries, std::nullopt);
  if (entries.empty()) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("{} has no entries to make requests from; name a file of them", library));
  }
  std::minstd_rand random(1);
  std::vector<Record> requests;
  while (requests.size() < kRequestsMade) {
    const Record& entry = *entries[random() % entries.size()];
    Record& request = requests.emplace_back(Record{entry.cells, entry.metrics, entry.known});
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      request.SetLevel(cell, std::clamp(static_cast<int>(request.Level(cell) + random() % 3) - 1, 0, 15));
    }
  }
  return requests;
}

std::vector<client::Request> BenchCommands(const BenchOptions& options, std::span<const Record> requests) {
  std::vector<client::Request> commands;
  std::vector<Record> records(options.records);
  for (std::size_t next = 0; next < requests.size();) {
    for (Record& record : records) record = requests[next++ % requests.size()];
    commands.push_back(client::Score(options.library, std::span<const Record>(records)));
  }
  return commands;
}

void CheckBenchOptions(const BenchOptions& options) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw Error(ErrorKind::kInvalid, rule);
  };
  require(options.connections > 0 && options.pipeline > 0 && options.records > 0,
          "--connections, --pipeline and --records must be at least 1");
  require(1.0 * options.connections * options.pipeline * options.records <= kMostRecordsInFlight,
          "--connections x --pipeline x --records must be at most " + WithCommas(kMostRecordsInFlight));
  require(options.duration.count() > 0 && options.duration.count() < 1e9, "--duration must be a positive time");
  require(options.rate >= 0 && options.rate <= 1e12, "--rate must be from 0 to 1e12");
  require(options.plot.empty() || options.plot.extension() == ".svg", "--plot writes SVG: end its name with .svg");
}

void PrintHeading(bool csv, std::ostream& out) {
  out << (csv ? "offered_per_second,answered_per_second,p50_seconds,p99_seconds,p999_seconds,max_seconds,mean_batch,"
                "commands\n"
              : "   offered/s   answered/s       p50       p99     p99.9       max  mean batch    commands\n");
}

void PrintStep(const LoadStep& step, bool csv, std::ostream& out) {
  if (csv) {
    out << fmt::format("{},{:.1f},{:.7f},{:.7f},{:.7f},{:.7f},{:.1f},{}\n",
                       step.offered > 0 ? fmt::format("{:.1f}", step.offered) : "", step.answered, step.p50, step.p99,
                       step.p999, step.longest, step.mean_batch, step.commands);
  } else {
    out << fmt::format("{:>12} {:>12} {:>9} {:>9} {:>9} {:>9} {:>11.1f} {:>11}\n",
                       step.offered > 0 ? WithCommas(step.offered) : "closed loop", WithCommas(step.answered),
                       AsDuration(step.p50), AsDuration(step.p99), AsDuration(step.p999), AsDuration(step.longest),
                       step.mean_batch, WithCommas(static_cast<double>(step.commands)));
  }
  out.flush();
}

void SavePlot(const BenchOptions& options, std::span<const LoadStep> steps) {
  std::ofstream file(options.plot);
  file << PlotLatency(fmt::format("Latency of SCORE {} (records a command: {}; connections: {})", options.library,
                                  options.records, options.connections),
                      steps);
  if (!file.flush()) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("cannot write {}: {}", options.plot.string(), std::generic_category().message(errno)));
  }
}

}  // namespace

void RunBench(const client::Options& server, const BenchOptions& options, std::ostream& out) {
  CheckBenchOptions(options);
  std::vector<Record> made;
  if (options.requests.empty()) {
    client::Client daemon(server);
    made = NoisyEntries(daemon, options.library);
  }
  Load load(server, options.connections, BenchCommands(options, made.empty() ? options.requests : made),
            options.records);
  const auto duration = std::chrono::duration_cast<Load::Clock::duration>(options.duration);
  load.ClosedLoop(1, std::min<Load::Clock::duration>(duration / 10, std::chrono::seconds(1)));  // Warms both ends

  PrintHeading(options.csv, out);
  std::vector<LoadStep> steps;
  const auto keep = [&](const LoadStep& step) { PrintStep(steps.emplace_back(step), options.csv, out); };
  if (options.sweep) {
    const std::size_t depth = kRecordsToSaturate / (options.records * options.connections);
    const LoadStep peak = load.ClosedLoop(std::max({options.pipeline, depth, std::size_t{4}}), duration);
    PrintStep(peak, options.csv, out);
    for (const double share : kSweepShares) keep(load.Poisson(share * peak.answered, duration));
  } else {
    keep(options.rate > 0 ? load.Poisson(options.rate, duration) : load.ClosedLoop(options.pipeline, duration));
  }
  if (!options.plot.empty()) SavePlot(options, steps);
}

}  // namespace glyphd
