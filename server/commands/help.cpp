// The commands with which the daemon describes itself.
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>

#include "server/commands/arguments.h"
#include "server/commands/handlers.h"
#include "server/commands/table.h"
#include "server/settings/table.h"
#include "server/version.h"

namespace glyphd::commands {
namespace {

// "library k [IDS ids]" gives "library", "k" and "[IDS ids]".
std::vector<std::string_view> SyntaxParts(std::string_view syntax) {
  std::vector<std::string_view> parts;
  while (!syntax.empty()) {
    parts.push_back(syntax.substr(0, syntax.starts_with('[') ? syntax.find(']') + 1 : syntax.find(' ')));
    syntax.remove_prefix(std::min(syntax.size(), parts.back().size() + 1));
  }
  return parts;
}

// In the form from which redis-cli makes its hints.
void WriteDocs(ReplyWriter& out, const CommandSpec& spec) {
  out.Bulk(SmallLetters(spec.name));
  out.Map(4);
  out.Bulk("summary");
  out.Bulk(spec.summary);
  for (const std::string_view word : {"since", spec.name == "AMEND" ? "0.2.0" : "0.1.0", "group"}) out.Bulk(word);
  out.Bulk(spec.access == Access::kRead || spec.access == Access::kChange ? "glyphd" : "connection");
  out.Bulk("arguments");
  const std::vector<std::string_view> parts = SyntaxParts(spec.syntax);
  out.Array(parts.size());
  for (const std::string_view part : parts) {
    const bool optional = part.starts_with('[');
    out.Map(3);
    out.Bulk("name");
    out.Bulk(optional ? part.substr(1, part.size() - 2) : part);
    for (const std::string_view word : {"type", "string", "flags"}) out.Bulk(word);
    out.Array(optional ? 1 : 0);
    if (optional) out.Status("optional");
  }
}

// Name, arity, flags, the positions of keys (there are none), and four lists that stay empty.
void WriteArity(ReplyWriter& out, const CommandSpec& spec) {
  out.Array(10);
  out.Bulk(SmallLetters(spec.name));
  const auto words = static_cast<std::int64_t>(spec.min_arguments) + 1;
  out.Integer(spec.min_arguments == spec.max_arguments ? words : -words);
  out.Array(1);
  out.Status(spec.access == Access::kChange ? "write" : spec.access == Access::kRead ? "readonly" : "fast");
  for (int position = 0; position < 3; ++position) out.Integer(0);
  for (int list = 0; list < 4; ++list) out.Array(0);
}

// The commands named from `first` on, with null for an unknown one; all of them where none is named.
std::vector<const CommandSpec*> NamedCommands(const Command& command, std::size_t first) {
  if (command.size() > first + AllCommands().size()) Refuse("there are only {} commands", AllCommands().size());
  std::vector<const CommandSpec*> specs;
  for (std::size_t index = first; index < command.size(); ++index) specs.push_back(FindCommand(command[index]));
  if (specs.empty()) {
    for (const CommandSpec& spec : AllCommands()) specs.push_back(&spec);
  }
  return specs;
}

}  // namespace

void Help(const Context& /*context*/, const Command& command, ReplyWriter& out) {
  const std::vector<const CommandSpec*> specs = NamedCommands(command, 1);
  if (specs[0] == nullptr) throw UnknownCommand(command[1]);
  out.Array(specs.size());
  for (const CommandSpec* spec : specs) {
    out.Status(fmt::format("{}{}{}: {}", spec->name, spec->syntax.empty() ? "" : " ", spec->syntax, spec->summary));
  }
}

void CommandInfo(const Context& /*context*/, const Command& command, ReplyWriter& out) {
  const std::string_view form = command.size() > 1 ? command[1] : "INFO";
  std::vector<const CommandSpec*> specs = NamedCommands(command, 2);
  if (Is(form, "INFO")) {
    out.Array(specs.size());
    for (const CommandSpec* spec : specs) spec != nullptr ? WriteArity(out, *spec) : out.Null();
  } else if (Is(form, "DOCS")) {
    std::erase(specs, nullptr);
    out.Map(specs.size());
    for (const CommandSpec* spec : specs) WriteDocs(out, *spec);
  } else if (Is(form, "LIST") && command.size() == 2) {
    out.Array(specs.size());
    for (const CommandSpec* spec : specs) out.Bulk(SmallLetters(spec->name));
  } else if (Is(form, "COUNT") && command.size() == 2) {
    out.Integer(static_cast<std::int64_t>(specs.size()));
  } else {
    Refuse("COMMAND takes COUNT, LIST, INFO [command...] or DOCS [command...]");
  }
}

// Clients that wait for a Redis to be usable look for its version and for "loading:0".
void Info(const Context& context, const Command& /*command*/, ReplyWriter& out) {
  const DeviceStatus status = context.engine.Status();
  out.Bulk(fmt::format(
      "# Server\r\nglyphd_version:{}\r\nredis_version:7.0.0\r\nredis_mode:standalone\r\nrole:master\r\nloading:0\r\n"
      "process_id:{}\r\nread_only:{:d}\r\nready:{:d}\r\nbackend:{}\r\ndevice:{}\r\ndevice_set_aside:{:d}\r\n"
      "libraries:{}\r\nqueued_records:{}\r\n{}",
      DaemonVersion(), getpid(), context.settings->read_only, context.engine.Warm() && !status.hung, status.backend,
      status.device, status.set_aside, context.engine.Libraries().Names().size(), context.engine.QueuedRecords(),
      context.telemetry.Info()));
}

void Config(const Context& context, const Command& command, ReplyWriter& out) {
  constexpr std::size_t kMostPatterns = 64;
  if (!Is(command[1], "GET")) Refuse("CONFIG has only GET: change the settings file, and send the daemon SIGHUP");
  if (command.size() > kMostPatterns + 2) Refuse("CONFIG GET takes up to {} patterns", kMostPatterns);
  std::vector<std::string> patterns;
  for (std::size_t index = 2; index < command.size(); ++index) {
    patterns.push_back(SmallLetters(command[index].substr(0, 256)));
  }
  // redis-benchmark warns unless it gets the two settings of Redis's own persistence.
  std::vector<std::pair<std::string, std::string>> values = {{"save", ""}, {"appendonly", "no"}};
  for (const SettingSpec& spec : AllSettings()) values.emplace_back(spec.key, PlainValue(spec, *context.settings));
  std::erase_if(values, [&patterns](const auto& value) {
    return std::ranges::none_of(patterns, [&value](const std::string& pattern) {
      return fnmatch(pattern.c_str(), value.first.c_str(), 0) == 0;
    });
  });
  out.Map(values.size());
  for (const auto& [key, value] : values) {
    out.Bulk(key);
    out.Bulk(value);
  }
}

}  // namespace glyphd::commands
