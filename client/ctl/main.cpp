#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include "client/ctl/input.h"
#include "client/ctl/local_daemon.h"
#include "client/ctl/verbs.h"
#include "client/load/status.h"
#include "ocr/base/files.h"

namespace glyphd::ctl {
namespace {

std::string PasswordFrom(const std::string& file) {
  constexpr std::size_t kMostPasswordBytes = 4096;
  if (file.empty()) {
    const char* password = std::getenv("GLYPHD_PASSWORD");
    return password == nullptr ? "" : password;
  }
  const std::string text = ReadWhole(file, kMostPasswordBytes);
  return text.substr(0, text.find_first_of("\r\n"));
}

int SubmitThroughNats(const Plan& plan, Console& console) {
  client::JobOptions job = plan.nats;
  job.library = plan.library;
  job.fingerprint = plan.fingerprint;
  job.timeout = plan.connection.timeout;
  job.identity = fmt::format("{}\n{}\n{}", std::filesystem::current_path().string(), fmt::join(plan.files, "\n"),
                             fmt::join(plan.output_paths, "\n"));
  const auto queue = client::OpenJobQueue(job);
  const int status = Submit(*queue, plan, console);
  queue->Finish();
  return status;
}

int Bench(const Plan& plan, const client::Options& connection, Console& console) {
  constexpr std::size_t kMostRequests = 1'000'000;
  BenchOptions options = plan.bench;
  options.library = plan.library;
  Input input(plan, console, plan.chunk_records);
  input.ForEach([&](const Chunk& chunk) {
    if (options.requests.size() < kMostRequests) std::ranges::copy(chunk.records, std::back_inserter(options.requests));
  });
  if (input.Finish() != kSuccess) return kFailure;
  RunBench(connection, options, std::cout);
  return kSuccess;
}

int RunOnDaemon(const Plan& plan, const client::Options& connection, Console& console) {
  client::Client client(connection);
  const std::string& library = plan.library;
  switch (plan.verb) {
    case Verb::kImport:
      return Import(client, plan, console);
    case Verb::kSubmit:
      return Submit(client, plan, console);
    case Verb::kList:
      return List(client) ? kSuccess : kFailure;
    case Verb::kDescribe:
      Describe(client, library, plan.detail);
      break;
    case Verb::kRelabel:
      Relabel(client, library, plan.words);
      break;
    case Verb::kRemove:
      Remove(client, library, plan.words);
      break;
    case Verb::kPrune:
      Prune(client, library, plan.prune_entries);
      break;
    case Verb::kRemodel:
      Remodel(client, library, plan.file);
      break;
    case Verb::kDrop:
      Drop(client, library);
      break;
    case Verb::kDump:
      Dump(client, library, plan.file);
      break;
    case Verb::kRestore:
      Restore(client, library, plan.file, plan.replace);
      break;
    case Verb::kStatus:
      PrintStatus(client, std::cout);
      break;
    case Verb::kBench:
      return Bench(plan, connection, console);
    case Verb::kEncode:
      break;
  }
  return kSuccess;
}

int Run(const Plan& plan) {
  Console console(plan.quiet);
  TemporaryPath::RemoveOnSignals();
  // A chunk's buffers are used again, and not given back: touching fresh pages costs more than filling them.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  if (std::ranges::count(plan.output_paths, kStandardStream) > 0 && isatty(STDOUT_FILENO) == 1) console.HideProgress();
  if (plan.verb == Verb::kEncode) return EncodeFiles(plan, console);
  if (!plan.nats.url.empty()) return SubmitThroughNats(plan, console);

  client::Options connection = plan.connection;
  connection.password = PasswordFrom(plan.password_file);
  std::optional<LocalDaemon> daemon;
  if (plan.local) connection.address = daemon.emplace(plan.data_dir).Address();
  return RunOnDaemon(plan, connection, console);
}

std::string_view AdviceFor(const Error& error) {
  if (error.Kind() == ErrorKind::kNoAuth) return "\nGive the password with --password-file or GLYPHD_PASSWORD.";
  const bool absent = std::string_view(error.what()).starts_with("no daemon at");
  return absent ? "\nStart glyphd, name another with --server HOST:PORT, or do without one with --local." : "";
}

int RunAndReport(int argc, char** argv) {
  Console console(/*quiet=*/true);
  try {
    const std::optional<Plan> plan = ParseArguments(argc, argv);
    const int status = plan ? Run(*plan) : kSuccess;
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write standard output");
    return status;
  } catch (const UsageError& error) {
    console.Complain(fmt::format("{}\nSee 'glyphctl --help', or 'glyphctl COMMAND --help'.", error.what()));
    return kWrongUsage;
  } catch (const Error& error) {
    console.Complain(fmt::format("{}{}", error.what(), AdviceFor(error)));
  } catch (const std::exception& error) {
    console.Complain(error.what());
  }
  return kFailure;
}

}  // namespace
}  // namespace glyphd::ctl

int main(int argc, char** argv) { return glyphd::ctl::RunAndReport(argc, argv); }
