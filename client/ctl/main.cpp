#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include "client/ctl/arguments.h"
#include "client/ctl/encode.h"
#include "client/ctl/files.h"
#include "client/ctl/import.h"
#include "client/ctl/local_daemon.h"
#include "client/ctl/relabel.h"
#include "client/load/status.h"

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

SubmitOptions SubmitOptionsOf(const Arguments& arguments) {
  SubmitOptions options = arguments.submit;
  options.library = arguments.library;
  options.input = arguments.input;
  options.new_library = arguments.new_library;
  return options;
}

int SubmitThroughNats(const Arguments& arguments, Console& console) {
  SubmitOptions options = SubmitOptionsOf(arguments);
  options.in_flight = arguments.nats.window;
  options.one_daemon = false;
  options.input.read.chunk_records = std::min(options.input.read.chunk_records, client::kMaxChunkRecords);
  client::JobOptions job = arguments.nats;
  job.library = options.library;
  job.fingerprint = options.fingerprint;
  job.timeout = arguments.connection.timeout;
  job.identity = fmt::format("{}\n{}\n{}", std::filesystem::current_path().string(),
                             fmt::join(options.input.files, "\n"), fmt::join(options.outputs, "\n"));
  const auto queue = client::OpenJobQueue(job);
  const int status = Submit(*queue, std::move(options), console);
  queue->Finish();
  return status;
}

int Bench(const Arguments& arguments, const client::Options& connection, Console& console) {
  constexpr std::size_t kMostRequests = 1'000'000;
  BenchOptions options = arguments.bench;
  options.library = arguments.library;
  if (!arguments.input.files.empty()) {
    Input input(arguments.input, Input::Use::kRequests, console);
    for (std::optional<Chunk> chunk; options.requests.size() < kMostRequests && (chunk = input.Next());) {
      std::ranges::copy(chunk->records, std::back_inserter(options.requests));
    }
    if (input.Finish() != kSuccess) return kFailure;
  }
  RunBench(connection, options, std::cout);
  return kSuccess;
}

int RunOnDaemon(const Arguments& arguments, const client::Options& connection, Console& console) {
  client::Client client(connection);
  const std::string& library = arguments.library;
  switch (arguments.verb) {
    case Verb::kImport:
      return Import(client, {library, arguments.input, arguments.new_library, arguments.skip}, console);
    case Verb::kSubmit:
      return Submit(client, SubmitOptionsOf(arguments), console);
    case Verb::kList:
      return List(client) ? kSuccess : kFailure;
    case Verb::kDescribe:
      Describe(client, library, arguments.detail);
      break;
    case Verb::kRelabel:
      Relabel(client, library, arguments.words);
      break;
    case Verb::kRemove:
      Remove(client, library, arguments.words);
      break;
    case Verb::kRemodel:
      Remodel(client, library, arguments.file);
      break;
    case Verb::kDrop:
      Drop(client, library);
      break;
    case Verb::kDump:
      Dump(client, library, arguments.file);
      break;
    case Verb::kRestore:
      Restore(client, library, arguments.file, arguments.replace);
      break;
    case Verb::kStatus:
      PrintStatus(client, std::cout);
      break;
    case Verb::kBench:
      return Bench(arguments, connection, console);
    case Verb::kEncode:
      break;
  }
  return kSuccess;
}

int Run(const Arguments& arguments) {
  Console console(arguments.quiet);
  if (arguments.verb == Verb::kEncode) return EncodeFiles(arguments.input, arguments.file, console);
  if (!arguments.nats.url.empty()) return SubmitThroughNats(arguments, console);

  client::Options connection = arguments.connection;
  connection.password = PasswordFrom(arguments.password_file);
  std::optional<LocalDaemon> daemon;
  if (arguments.local) connection.address = daemon.emplace(arguments.data_dir).Address();
  return RunOnDaemon(arguments, connection, console);
}

std::string_view AdviceFor(const Error& error) {
  if (error.Kind() == ErrorKind::kNoAuth) return "\nGive the password with --password-file or GLYPHD_PASSWORD.";
  const bool absent = std::string_view(error.what()).starts_with("no daemon at");
  return absent ? "\nStart glyphd, name another with --server HOST:PORT, or do without one with --local." : "";
}

int RunAndReport(int argc, char** argv) {
  Console console(/*quiet=*/true);
  try {
    const std::optional<Arguments> arguments = ParseArguments(argc, argv);
    const int status = arguments ? Run(*arguments) : kSuccess;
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
