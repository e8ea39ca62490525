#include "client/load/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ostream>

#include "client/load/figures.h"

namespace glyphd {
namespace {

std::string AsUptime(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  if (whole >= 86400) return fmt::format("{} d {} h", whole / 86400, whole / 3600 % 24);
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  return whole >= 60 ? fmt::format("{} min", whole / 60) : fmt::format("{} s", whole);
}

void PrintActivity(std::map<std::string, std::string> info, std::ostream& out) {
  const auto number = [&](const char* key) { return std::strtod(info[key].c_str(), nullptr); };
  const auto micros = [&](const char* key) { return AsDuration(number(key) / 1e6); };
  const auto line = [&](std::string_view name, const std::string& text) {
    out << fmt::format("{:<13}{}\n", name, text);
  };

  line("daemon",
       fmt::format("glyphd {}, {}{}, up {}", info["glyphd_version"], number("ready") != 0 ? "ready" : "NOT READY",
                   number("read_only") != 0 ? ", read-only" : "", AsUptime(number("uptime_in_seconds"))));
  line("backend", info["backend"] + (info["device"].empty() ? "" : " on " + info["device"]));
  line("connections", WithCommas(number("connected_clients")));
  line("queue", WithCommas(number("queued_records")) + " records");
  if (info.contains("recent_p50_microseconds")) {
    line("last 5 s", fmt::format("{} requests a second; p50 {}, p99 {}, p99.9 {}",
                                 WithCommas(number("recent_requests_per_second")), micros("recent_p50_microseconds"),
                                 micros("recent_p99_microseconds"), micros("recent_p999_microseconds")));
  } else {
    line("last 5 s", "no questions");
  }
  line("in all", fmt::format("requests {}, batches {}, launches {}, errors {}", WithCommas(number("requests_total")),
                             WithCommas(number("batches_total")), WithCommas(number("kernel_launches_total")),
                             WithCommas(number("errors_total"))));
  if (number("pairs_total") > 0) {
    line("sieve", fmt::format("skipped {:.1f}% of pairs", 100 * number("skipped_pairs_total") / number("pairs_total")));
  }
}

void PrintLibraries(client::Channel& daemon, std::ostream& out) {
  const std::vector<std::string> names = daemon.Call(client::Libraries());
  if (names.empty()) {
    out << "\nno libraries\n";
    return;
  }
  std::size_t width = std::string_view("library").size();
  for (const std::string& name : names) width = std::max(width, name.size());
  out << fmt::format("\n{:<{}}  {:>11}  {}\n", "library", width, "entries", "kernel");
  for (const std::string& name : names) {
    try {
      const client::Description library = daemon.Call(client::Describe(name));
      std::map<std::string, std::string> others(library.others.begin(), library.others.end());
      out << fmt::format("{:<{}}  {:>11}  {}\n", name, width, WithCommas(static_cast<double>(library.size)),
                         others["kernel"]);
    } catch (const Error& error) {
      if (error.Kind() == ErrorKind::kNoLibrary) continue;
      if (error.Kind() != ErrorKind::kStorage) throw;
      out << fmt::format("{:<{}}  {:>11}  {}\n", name, width, "UNUSABLE", error.what());
    }
  }
}

}  // namespace

void PrintStatus(client::Channel& daemon, std::ostream& out) {
  PrintActivity(daemon.Call(client::Info()), out);
  PrintLibraries(daemon, out);
}

}  // namespace glyphd
