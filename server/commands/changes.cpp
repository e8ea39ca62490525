// The commands that change a library. The catalog checks names, labels and limits.
#include <algorithm>

#include "proto/hex.h"
#include "proto/library_name.h"
#include "server/commands/arguments.h"
#include "server/commands/handlers.h"

namespace glyphd::commands {
namespace {

constexpr std::size_t kModelBytes = sizeof(Model) + Model::kMaxTextBytes;
constexpr std::size_t kLongestTextResult = kMaxLabelBytes + 40;

struct NewEntries {
  Options options;
  std::vector<Record> records;
  std::vector<std::string> labels;
  std::size_t bytes = 0;
};

// LABELS takes one word for each record, and other options may follow them. Whether the records are hexadecimal, and
// so how many there are, may be said only there.
bool TextFollowsLabels(const Command& command, std::size_t first_label) {
  if (!IsHexRecords(command[2])) return false;
  std::vector<Record> records;
  AppendHexRecords(command[2], records);
  const std::size_t after = first_label + records.size();
  const auto is = [&command](std::size_t index, std::string_view name) {
    return index < command.size() && Is(command[index], name);
  };
  const bool in_place = is(after, "TEXT") || (is(after, "IF") && is(after + 2, "TEXT"));
  if (!in_place && !is(command.size() - 1, "TEXT")) return false;

  // Binary records can be all hexadecimal digits too, and a label can be "TEXT". But read as hexadecimal, such records
  // have fields that no client writes.
  const std::size_t after_binary = first_label + command[2].size() / sizeof(Record);
  const bool binary_fits =
      command[2].size() % sizeof(Record) == 0 &&
      (command.size() == after_binary || (command.size() == after_binary + 2 && is(after_binary, "IF")));
  const auto usual = [](const Record& record) {
    return (record.limit == kNoLimit || record.limit < 1U << 28U) && record.known < 1U << kMetrics &&
           record.classes != 0;
  };
  if (in_place && binary_fits && !std::ranges::all_of(records, usual)) {
    Refuse(
        "cannot tell whether TEXT is a label or an option: put the option before LABELS, or send binary records that "
        "look like hexadecimal one at a time");
  }
  return true;
}

// The `count` labels from `index` on, which must come before the word `end`. Moves past them, and counts their `bytes`.
std::vector<std::string> ReadLabels(const Command& command, std::size_t& index, std::size_t end, std::size_t count,
                                    std::size_t& bytes) {
  if (end - index < count)
    Refuse("LABELS takes one label for each record, but there are {} for {}", end - index, count);
  std::vector<std::string> labels;
  labels.reserve(count);
  while (labels.size() < count) bytes += sizeof(std::string) + labels.emplace_back(command[index++]).size();
  return labels;
}

NewEntries ReadNewEntries(Command& command) {
  constexpr unsigned kAllowed = Options::kText | Options::kIf | Options::kLabels;
  NewEntries entries;
  std::size_t index = 3;
  entries.options.Read(command, index, kAllowed);
  const bool labelled = entries.options.Has(Options::kLabels);
  const bool text_follows = labelled && !entries.options.Has(Options::kText) && TextFollowsLabels(command, index);
  if (entries.options.Has(Options::kText) || text_follows) {
    AppendHexRecords(command[2], entries.records);
  } else {
    CheckRecordBytes(command[2]);
    command.AppendRecords(2, entries.records);
  }
  const std::size_t count = entries.records.size();
  entries.bytes = count * sizeof(Record);
  if (!labelled) return entries;
  entries.labels = ReadLabels(command, index, command.size() - (text_follows ? 1 : 0), count, entries.bytes);
  entries.options.Read(command, index, kAllowed);
  return entries;
}

Change NewChange(const Command& command, const Options& options, decltype(Change::action) action) {
  // To the catalog, an empty fingerprint means no condition.
  if (options.Has(Options::kIf) && options.fingerprint.empty()) {
    throw Error(ErrorKind::kChanged, "no library has an empty fingerprint: DESCRIBE gives the present one");
  }
  return {std::string(command[1]), std::move(action), std::string(options.fingerprint)};
}

}  // namespace

std::optional<ChangeCommand> Create(const Context& /*context*/, Session& /*session*/, Command& command) {
  const Options options = ReadOptions(command, 2, Options::kModel | Options::kEncoder);
  change::Create action{options.Has(Options::kModel) ? Model::Parse(options.model) : Model::Default(),
                        std::string(options.encoder)};
  return ChangeCommand{NewChange(command, options, std::move(action)), kModelBytes + options.encoder.size()};
}

std::optional<ChangeCommand> Add(const Context& /*context*/, Session& /*session*/, Command& command) {
  NewEntries entries = ReadNewEntries(command);
  const std::size_t count = entries.records.size();
  change::Add action{std::move(entries.records), std::move(entries.labels)};
  return ChangeCommand{NewChange(command, entries.options, std::move(action)), entries.bytes,
                       fmt::format(" records={}", count), false, count};
}

std::optional<ChangeCommand> Learn(const Context& context, Session& /*session*/, Command& command) {
  NewEntries entries = ReadNewEntries(command);
  const std::size_t count = entries.records.size();
  // An error must mean no effect, so the reply is judged beforehand, at its largest.
  const bool text = entries.options.Has(Options::kText);
  const std::size_t max_reply = context.settings->max_reply.bytes;
  if (count * (text ? kLongestTextResult : sizeof(Result)) > max_reply) throw ReplyTooLarge(max_reply);
  change::Learn action{std::move(entries.records), std::move(entries.labels)};
  return ChangeCommand{NewChange(command, entries.options, std::move(action)), entries.bytes,
                       fmt::format(" records={}", count), text, count};
}

std::optional<ChangeCommand> Remove(const Context& /*context*/, Session& /*session*/, Command& command) {
  std::size_t index = 2;
  change::Remove action{ReadIds(command, index)};
  const Options options = ReadOptions(command, index, Options::kIf);
  return ChangeCommand{NewChange(command, options, std::move(action)), index * sizeof(std::uint32_t),
                       fmt::format(" ids={}", index - 2)};
}

std::optional<ChangeCommand> Relabel(const Context& /*context*/, Session& /*session*/, Command& command) {
  change::Relabel action;
  std::size_t bytes = 0;
  std::size_t index = 2;
  for (; index < command.size() && !Is(command[index], "IF"); index += 2) {
    const std::uint32_t id = ReadId(command[index]);
    if (index + 1 == command.size()) Refuse("id {} has no label after it; the empty label means unlabelled", id);
    action.labels.push_back({id, std::string(command[index + 1])});
    bytes += sizeof(Relabelling) + command[index + 1].size();
  }
  const Options options = ReadOptions(command, index, Options::kIf);
  return ChangeCommand{NewChange(command, options, std::move(action)), bytes, fmt::format(" ids={}", index / 2 - 1)};
}

std::optional<ChangeCommand> Remodel(const Context& /*context*/, Session& /*session*/, Command& command) {
  const Options options = ReadOptions(command, 3, Options::kIf);
  return ChangeCommand{NewChange(command, options, change::Remodel{Model::Parse(command[2])}), kModelBytes};
}

std::optional<ChangeCommand> Annotate(const Context& /*context*/, Session& /*session*/, Command& command) {
  change::Annotate action;
  std::size_t bytes = 0;
  std::size_t index = 2;
  for (; index < command.size() && !Is(command[index], "IF"); index += 2) {
    if (index + 1 == command.size())
      Refuse("note {} has no bytes after it; empty bytes delete it", Quoted(command[index]));
    action.notes[std::string(command[index])] = command[index + 1];
    bytes += sizeof(Note) + command[index].size() + command[index + 1].size();
  }
  const Options options = ReadOptions(command, index, Options::kIf);
  return ChangeCommand{NewChange(command, options, std::move(action)), bytes};
}

std::optional<ChangeCommand> Amend(const Context& /*context*/, Session& /*session*/, Command& command) {
  change::Amend action;
  CheckRecordBytes(command[2]);
  command.AppendRecords(2, action.records);
  const std::size_t count = action.records.size();
  std::size_t bytes = count * sizeof(Record);
  Options options;
  for (std::size_t index = 3; index < command.size();) {
    const bool labelled = options.Has(Options::kLabels);
    options.Read(command, index, Options::kRemove | Options::kNote | Options::kIf | Options::kLabels);
    if (options.Has(Options::kNote)) {
      if (command.size() - index < 2) Refuse("NOTE needs a name and bytes after it; empty bytes delete the note");
      action.notes[std::string(command[index])] = command[index + 1];
      bytes += sizeof(Note) + command[index].size() + command[index + 1].size();
      index += 2;
      options.given &= ~Options::kNote;  // It may come again
    } else if (options.Has(Options::kLabels) && !labelled) {
      action.labels = ReadLabels(command, index, command.size(), count, bytes);
    }
  }
  if (options.remove.size() % sizeof(std::uint32_t) != 0) {
    Refuse("REMOVE takes ids of 4 bytes each, but there are {} bytes", options.remove.size());
  }
  action.remove.resize(options.remove.size() / sizeof(std::uint32_t));
  std::ranges::copy(options.remove, reinterpret_cast<char*>(action.remove.data()));
  std::string extent = fmt::format(" records={} ids={} notes={}", count, action.remove.size(), action.notes.size());
  return ChangeCommand{NewChange(command, options, std::move(action)), bytes + options.remove.size(), std::move(extent),
                       false, count};
}

std::optional<ChangeCommand> Drop(const Context& /*context*/, Session& /*session*/, Command& command) {
  return ChangeCommand{NewChange(command, ReadOptions(command, 2, Options::kIf), change::Drop{}), 0};
}

// The pages wait with the connection, so nothing changes, and nothing is left behind, unless the last one arrives.
std::optional<ChangeCommand> Restore(const Context& context, Session& session, Command& command) {
  CheckLibraryName(command[1]);
  const std::uint64_t number = ReadPageNumber(command[2]);
  const std::string_view page = command[3];
  const Options options = ReadOptions(command, 4, Options::kLast | Options::kReplace | Options::kIf);
  if (options.given != 0 && !options.Has(Options::kLast)) Refuse("REPLACE and IF go with the page marked LAST");
  std::optional<Session::Restore>& restore = session.restore;
  const std::size_t expected = restore && restore->library == command[1] ? restore->pages.size() : 0;
  if (number != 0 && number != expected) throw OutOfTurn(command, number, expected);
  const std::size_t bytes = (number == 0 ? 0 : restore->bytes) + sizeof(std::string) + page.size();
  if (const std::size_t limit = context.settings->max_restore.bytes; bytes > limit) {
    restore.reset();
    throw Error(ErrorKind::kLimit, fmt::format("the dump passes {} bytes: raise max_restore, and start again", limit));
  }
  if (number == 0) restore = Session::Restore{.library = std::string(command[1])};
  restore->pages.emplace_back(page);
  restore->bytes = bytes;
  if (!options.Has(Options::kLast)) return std::nullopt;
  change::Restore action{std::move(restore->pages), options.Has(Options::kReplace)};
  restore.reset();
  return ChangeCommand{NewChange(command, options, std::move(action)), bytes};
}

}  // namespace glyphd::commands
