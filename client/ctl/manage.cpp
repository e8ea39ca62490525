#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <numeric>

#include "client/ctl/id_lists.h"
#include "client/ctl/library_setup.h"
#include "client/ctl/verbs.h"
#include "client/libraries/daemon_library.h"
#include "client/load/status.h"
#include "client/tables/alphabet.h"
#include "ocr/base/files.h"
#include "ocr/base/quoting.h"
#include "ocr/train/page_store.h"

namespace glyphd::ctl {
namespace {

// As it is, unless it has to be escaped.
std::string ShownEncoder(const std::string& name) {
  const std::string quoted = JsonString(name);
  return name.empty() ? "-" : quoted.size() == name.size() + 2 ? name : quoted;
}

void PrintLabels(client::Channel& channel, const std::string& library, const client::Description& description) {
  constexpr std::uint64_t kIdsPerCall = 16384;
  fmt::print("id,label\n");
  for (std::uint64_t first = 0; first < description.next_id; first += kIdsPerCall) {
    std::vector<std::uint32_t> ids(std::min(kIdsPerCall, description.next_id - first));
    std::iota(ids.begin(), ids.end(), first);
    std::uint64_t id = first;
    for (const auto& label : channel.Call(client::Labels(library, ids))) {
      if (label) fmt::print("{},{}\n", id, CsvField(*label));
      ++id;
    }
  }
  if (channel.Call(client::Describe(library)).fingerprint != description.fingerprint) {
    throw Error(ErrorKind::kChanged, fmt::format("library {} changed while its labels were being listed", library));
  }
}

}  // namespace

bool List(client::Channel& channel) {
  const std::vector<std::string> names = channel.Call(client::Libraries());
  std::vector<std::future<client::Description>> descriptions;
  std::size_t width = std::string_view("LIBRARY").size();
  for (const std::string& name : names) {
    descriptions.push_back(channel.Send(DescribeAtOnce(name)));
    width = std::max(width, name.size());
  }
  constexpr std::string_view kRow = "{:<{}}  {:>9}  {:<12}  {}\n";
  fmt::print(kRow, "LIBRARY", width, "ENTRIES", "ENCODER", "FINGERPRINT");
  bool whole = true;
  for (std::size_t i = 0; i < names.size(); ++i) {
    try {
      const client::Description library = descriptions[i].get();
      fmt::print(kRow, names[i], width, library.size, ShownEncoder(library.encoder), library.fingerprint);
    } catch (const Error& error) {
      if (error.Kind() == ErrorKind::kNoLibrary) continue;
      if (error.Kind() != ErrorKind::kStorage && error.Kind() != ErrorKind::kBusy) throw;
      fmt::print("{:<{}}  {}\n", names[i], width, error.what());
      whole = false;
    }
  }
  return whole;
}

void Describe(client::Channel& channel, const std::string& library, Detail detail) {
  const client::Description description = channel.Call(client::Describe(library));
  switch (detail) {
    case Detail::kModel:
      fmt::print("{}", description.model);
      break;
    case Detail::kFingerprint:
      fmt::print("{}\n", description.fingerprint);
      break;
    case Detail::kLabels:
      PrintLabels(channel, library, description);
      break;
    case Detail::kAlphabet:
      WriteAlphabet(std::cout, library, reader::DaemonLibrary(channel, library, {}).Pin()->Entries());
      break;
    case Detail::kOverview:
      fmt::print("name: {}\nsize: {}\nnext_id: {}\nencoder: {}\nfingerprint: {}\n", library, description.size,
                 description.next_id, ShownEncoder(description.encoder), description.fingerprint);
      for (const auto& [key, value] : description.others) fmt::print("{}: {}\n", key, value);
      fmt::print("model:\n{}{}", description.model, description.model.ends_with('\n') ? "" : "\n");
      break;
  }
}

void Remove(client::Channel& channel, const std::string& library, const std::vector<std::string>& arguments) {
  std::vector<std::uint32_t> ids;
  for (const std::string& argument : arguments) std::ranges::copy(ParseIdsArgument(argument), std::back_inserter(ids));
  if (ids.empty()) throw Error(ErrorKind::kInvalid, "no ids were given");
  fmt::print("{}: removed {}\n", library, Counted(channel.Call(client::Remove(library, ids)), "entry", "entries"));
}

void Prune(client::Channel& channel, const std::string& library, bool entries) {
  const Amendment made = reader::PageStore(*reader::LibraryOf(channel, library)).Prune(entries);
  fmt::print("{}: removed {} and {}\n", library, Counted(made.notes.size(), "damaged note"),
             Counted(made.remove.size(), "entry", "entries"));
}

void Remodel(client::Channel& channel, const std::string& library, const std::string& model_file) {
  channel.Call(client::Remodel(library, ReadModel(model_file)));
  fmt::print("{}: remodelled\n", library);
}

void Drop(client::Channel& channel, const std::string& library) {
  channel.Call(client::Drop(library));
  fmt::print("{}: dropped\n", library);
}

void Dump(client::Client& client, const std::string& library, const std::string& file) {
  if (file == kStandardStream && isatty(STDOUT_FILENO) == 1) throw UsageError("a dump is not text: name a file for it");
  umask(S_IRWXG | S_IRWXO);  // A library holds people's transcriptions
  OutputFile output(file, /*inherit_mode=*/false);
  try {
    client.Dump(library, output.Stream());
  } catch (const Error&) {
    output.Check();
    throw;
  }
  output.Commit(/*durable=*/true);
}

void Restore(client::Client& client, const std::string& library, const std::string& file, bool replace) {
  std::ifstream dump = OpenInput(file);
  try {
    client.Restore(library, dump, replace);
  } catch (const Error& error) {
    const bool exists = std::string_view(error.what()).find("already exists") != std::string_view::npos;
    throw Error(error.Kind(),
                fmt::format("cannot restore from {}: {}{}", file == kStandardStream ? "standard input" : file,
                            error.what(), exists ? " (--replace)" : ""));
  }
  const client::Description restored = client.Call(client::Describe(library));
  fmt::print("{}: restored {}, fingerprint {}\n", library, Counted(restored.size, "entry", "entries"),
             restored.fingerprint);
}

}  // namespace glyphd::ctl
