#include "client/demo/ways.h"

#include <fmt/core.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "client/load/crowd.h"
#include "glyphd/client.h"
#include "glyphd/matcher.h"
#include "proto/figures.h"
#include "proto/npy.h"

namespace glyphd::demo {
namespace {

constexpr std::size_t kCallers = 256;
constexpr std::size_t kSampleStep = 10;

double SecondsOf(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void RequireInDemo(bool holds, const char* fault) {
  if (!holds) throw Error(ErrorKind::kInvalid, fault);
}

// In this process, a request at a time, on a sample of them.
double OneByOne(const std::string& backend, const std::string& dump, std::span<const Record> requests,
                std::span<const Result> right) {
  Matcher matcher({.backend = backend});
  std::istringstream in(dump);
  matcher.Restore(in);
  std::ignore = matcher.Score(requests.first(1));  // Builds the kernel
  return kSampleStep * SecondsOf([&] {
           for (std::size_t row = 0; row < requests.size(); row += kSampleStep) {
             RequireInDemo(matcher.Score(requests.subspan(row, 1)).front() == right[row],
                           "two backends' answers differ");
           }
         });
}

double AsCrowd(const std::string& path, const std::string& library, std::span<const Record> requests,
               std::span<const Result> right) {
  std::string commands;
  std::string expected;
  for (std::size_t row = 0; row < requests.size(); ++row) {
    commands += client::Score(library, requests.subspan(row, 1)).bytes;
    expected.append("$8\r\n").append(reinterpret_cast<const char*>(&right[row]), sizeof(Result)).append("\r\n");
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  std::vector<int> sockets(kCallers);
  for (int& each : sockets) {
    each = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    RequireInDemo(connect(each, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
                  std::strerror(errno));
  }
  std::string replies(expected.size(), '\0');
  std::vector<std::chrono::nanoseconds> latencies(requests.size());
  const double seconds = SecondsOf([&] { AskAsCrowd(sockets, commands, replies, latencies); });
  std::ranges::for_each(sockets, close);
  RequireInDemo(replies == expected, "the callers' answers differ from those of one command");
  return seconds;
}

}  // namespace

std::string CompareWays(const std::string& socket, const std::string& library, const std::filesystem::path& file) {
  const std::vector<Record> requests = NpyReader(file).ReadRecords(kNoLimit);
  client::Client daemon({.address = socket});
  std::ostringstream dump;
  daemon.Dump(library, dump);
  const auto command = client::Score(library, std::span(requests));
  std::vector<Result> right = daemon.Call(command);
  const double whole = SecondsOf([&] { right = daemon.Call(command); });

  const auto batches = [&] { return std::stod(daemon.Call(client::Info()).at("batches_total")); };
  const double before = batches();
  const double crowd = AsCrowd(socket, library, requests, right);
  const double batch = static_cast<double>(requests.size()) / (batches() - before);
  const double serial = OneByOne("reference", dump.str(), requests, right);

  const client::Description described = daemon.Call(client::Describe(library));
  std::string table =
      fmt::format("{} requests against {} entries, with the same answers every way:\n",
                  WithCommas(static_cast<double>(requests.size())), WithCommas(static_cast<double>(described.size)));
  const auto row = [&](const std::string& way, double seconds) {
    table += fmt::format("  {:<68}{:>8}{:>8.1f} x\n", way, AsDuration(seconds), serial / seconds);
  };
  row("A serial loop, with no daemon (timed on a tenth)", serial);
  if (daemon.Call(client::Info()).at("backend") == "opencl") {
    row("An OpenCL launch for each, with no daemon (timed on a tenth)",
        OneByOne("opencl", dump.str(), requests, right));
  }
  row(fmt::format("{} callers, a record at a time: the daemon gathers {:.0f} a batch", kCallers, batch), crowd);
  row("One command", whole);
  return table;
}

}  // namespace glyphd::demo
