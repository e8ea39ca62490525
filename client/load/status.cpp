#include "client/load/status.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <cstdlib>
#include <ostream>
#include <sstream>

#include "proto/figures.h"

namespace glyphd {
namespace {

using Json = boost::json::value;
using Table = std::vector<std::vector<std::string>>;

std::string TextAt(const Json& object, const char* key) { return std::string(object.at(key).as_string()); }
double NumberAt(const Json& object, const char* key) { return object.at(key).to_number<double>(); }

// Each letter of `alignment` is < or >, for a column. The last cell of a row is not padded on its right.
void PrintTable(const Table& rows, std::string_view alignment, std::ostream& out) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  out << '\n';
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += alignment[column] == '<' ? fmt::format("{:<{}}  ", row[column], widths[column])
                                       : fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

std::string AsClient(const Json& client) {
  if (!client.as_object().contains("id")) return TextAt(client, "address");
  const std::string name = TextAt(client, "name");
  return fmt::format("{:.0f} {}{}{}", NumberAt(client, "id"), name, name.empty() ? "" : " ", TextAt(client, "address"));
}

// Adds the columns device, records/s, queued, wait and median.
std::vector<std::string> WithUsage(std::vector<std::string> row, const Json& usage) {
  const auto time = [&](const char* key) { return usage.at(key).is_null() ? "-" : AsDuration(NumberAt(usage, key)); };
  row.insert(row.end(), {fmt::format("{:.0f}%", 100 * NumberAt(usage, "busy")), WithCommas(NumberAt(usage, "rate")),
                         WithCommas(NumberAt(usage, "queued")), time("wait"), time("p50")});
  return row;
}

void PrintClients(const Json& usage, std::ostream& out) {
  Table clients{{"client", "library", "device", "records/s", "queued", "wait", "median"}};
  for (const Json& row : usage.at("clients").as_array()) {
    const double others = NumberAt(row, "connections") - 1;
    clients.push_back(WithUsage({AsClient(row.at("client")) + (others > 0 ? fmt::format(" and {} more", others) : "") +
                                     (row.at("closed").as_bool() ? " (closed)" : ""),
                                 TextAt(row, "library")},
                                row));
  }
  if (clients.size() > 1) PrintTable(clients, "<<>>>>>", out);

  Table slow{{"slow command", "ended", "took", "client"}};
  for (const Json& entry : usage.at("slow_commands").as_array()) {
    std::vector<std::string> words;
    for (const Json& word : entry.at("words").as_array()) words.emplace_back(word.as_string());
    slow.push_back({fmt::format("{}", fmt::join(words, " ")),
                    fmt::format("{:%F %T}", fmt::localtime(static_cast<std::time_t>(NumberAt(entry, "end")))),
                    AsDuration(NumberAt(entry, "seconds")), AsClient(entry.at("client"))});
  }
  if (slow.size() > 1) PrintTable(slow, "<<><", out);
}

Json AskUsage(client::Channel& daemon) { return boost::json::parse(daemon.Call(client::Raw({"USAGE"})).text); }

std::string AsUptime(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  if (whole >= 86400) return fmt::format("{} d {} h", whole / 86400, whole / 3600 % 24);
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  return whole >= 60 ? fmt::format("{} min", whole / 60) : fmt::format("{} s", whole);
}

void PrintActivity(std::map<std::string, std::string> info, const Json& usage, std::ostream& out) {
  const auto number = [&](const char* key) { return std::strtod(info[key].c_str(), nullptr); };
  const auto micros = [&](const char* key) { return AsDuration(number(key) / 1e6); };
  const auto line = [&](std::string_view name, const std::string& text) {
    out << fmt::format("{:<13}{}\n", name, text);
  };

  line("daemon",
       fmt::format("glyphd {}, {}{}, up {}", info["glyphd_version"], number("ready") != 0 ? "ready" : "NOT READY",
                   number("read_only") != 0 ? ", read-only" : "", AsUptime(number("uptime_in_seconds"))));
  std::string state = TextAt(usage, "state");
  std::istringstream reason(TextAt(usage, "reason"));
  for (std::string sentence; std::getline(reason, sentence); state.clear()) line(state, sentence);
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

// The busiest first.
void PrintLibraries(client::Channel& daemon, const Json& usage, std::ostream& out) {
  std::vector<std::string> names = daemon.Call(client::Libraries());
  const boost::json::array& used = usage.at("libraries").as_array();
  std::map<std::string, std::size_t> ranks;
  for (const Json& row : used) ranks.emplace(TextAt(row, "library"), ranks.size());
  const auto rank = [&](const std::string& name) { return ranks.contains(name) ? ranks.at(name) : used.size(); };
  std::ranges::stable_sort(names, {}, rank);
  Table rows{{"library", "entries", "kernel", "device", "records/s", "queued", "wait", "median"}};
  std::string troubles;
  for (const std::string& name : names) {
    try {
      const client::Description library = daemon.Call(DescribeAtOnce(name));
      std::map<std::string, std::string> others(library.others.begin(), library.others.end());
      rows.push_back({name, WithCommas(static_cast<double>(library.size)), others["kernel"]});
      if (ranks.contains(name)) rows.back() = WithUsage(rows.back(), used[rank(name)]);
    } catch (const Error& error) {
      if (error.Kind() == ErrorKind::kNoLibrary) continue;
      if (error.Kind() != ErrorKind::kStorage && error.Kind() != ErrorKind::kBusy) throw;
      rows.push_back({name, error.Kind() == ErrorKind::kBusy ? "LOADING" : "UNUSABLE"});
      troubles += fmt::format("{}\n", error.what());
    }
  }
  PrintTable(names.empty() ? Table{{"no libraries"}} : rows, "<><>>>>>", out);
  out << troubles;
}

}  // namespace

client::Command<client::Description> DescribeAtOnce(const std::string& library) {
  auto command = client::Describe(library);
  command.question = false;
  return command;
}

void PrintStatus(client::Channel& daemon, std::ostream& out) {
  const Json usage = AskUsage(daemon);
  PrintActivity(daemon.Call(client::Info()), usage, out);
  PrintClients(usage, out);
  PrintLibraries(daemon, usage, out);
}

}  // namespace glyphd
