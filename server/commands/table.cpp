#include "server/commands/table.h"

#include <array>
#include <limits>

#include "server/commands/arguments.h"

namespace glyphd {
namespace {

constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();

// It is searched in order, so the commands that come in millions stand first.
// clang-format off
constexpr auto kCommands = std::to_array<CommandSpec>({
    {"SCORE", commands::Score, Access::kRead, 2, kAnyNumber,
     "library records [IDS ids] [LABELLED] [TEXT] [IF fingerprint]", "The best match of each record"},
    {"TOP", commands::Top, Access::kRead, 3, kAnyNumber,
     "library k records [DISTINCT] [MARGIN d] [IDS ids] [LABELLED] [TEXT] [IF fingerprint]",
     "The k best matches of each record"},
    {"WITHIN", commands::Within, Access::kRead, 2, kAnyNumber,
     "library records [IDS ids] [LABELLED] [TEXT] [IF fingerprint]", "Every match of each record, best first"},
    {"SCORES", commands::Scores, Access::kRead, 2, kAnyNumber,
     "library records [IDS ids] [LABELLED] [TEXT] [IF fingerprint]", "Each record's score against every candidate"},
    {"MATCH", commands::Match, Access::kRead, 4, kAnyNumber,
     "library width height pixels [IDS ids] [LABELLED] [TEXT] [IF fingerprint]",
     "The best match of one glyph image, and the best under another label"},

    {"CREATE", commands::Create, Access::kChange, 1, kAnyNumber,
     "library [MODEL toml] [ENCODER name]", "Make an empty library"},
    {"ADD", commands::Add, Access::kChange, 2, kAnyNumber,
     "library records [TEXT] [IF fingerprint] [LABELS label...]", "Add entries, and give the first new id"},
    {"LEARN", commands::Learn, Access::kChange, 2, kAnyNumber,
     "library records [TEXT] [IF fingerprint] [LABELS label...]", "Match each record, or add it where nothing matches"},
    {"REMOVE", commands::Remove, Access::kChange, 2, kAnyNumber,
     "library id... [IF fingerprint]", "Remove entries, and give how many there were"},
    {"RELABEL", commands::Relabel, Access::kChange, 3, kAnyNumber,
     "library id label [id label...] [IF fingerprint]", "Change labels; the empty label means unlabelled"},
    {"REMODEL", commands::Remodel, Access::kChange, 2, kAnyNumber,
     "library toml [IF fingerprint]", "Replace the model, and keep the entries"},
    {"ANNOTATE", commands::Annotate, Access::kChange, 3, kAnyNumber,
     "library name bytes [name bytes...] [IF fingerprint]", "Keep notes with a library; empty bytes delete one"},
    {"AMEND", commands::Amend, Access::kChange, 2, kAnyNumber,
     "library records [REMOVE ids] [NOTE name bytes]... [IF revision] [LABELS label...]",
     "Add entries, remove others and keep notes, as one change"},
    {"DROP", commands::Drop, Access::kChange, 1, kAnyNumber,
     "library [IF fingerprint]", "Delete a library"},
    {"RESTORE", commands::Restore, Access::kChange, 3, kAnyNumber,
     "library number page [LAST] [REPLACE] [IF fingerprint]", "Take in a dump, page by page from number 0"},

    {"LABELS", commands::Labels, Access::kRead, 2, kAnyNumber,
     "library id... [IF fingerprint]", "The labels of these entries"},
    {"RECORDS", commands::Records, Access::kRead, 2, kAnyNumber,
     "library id... [IF fingerprint]", "The records of these entries"},
    {"NOTES", commands::Notes, Access::kRead, 1, kAnyNumber,
     "library [PREFIX prefix] [IF fingerprint]", "A library's notes, by name"},
    {"DESCRIBE", commands::Describe, Access::kRead, 1, kAnyNumber,
     "library [IF fingerprint]", "A library's size, model, encoder and fingerprint"},
    {"LIBRARIES", commands::Libraries, Access::kRead, 0, 0,
     "", "The names of all libraries"},
    {"DUMP", commands::Dump, Access::kRead, 1, kAnyNumber,
     "library [number] [IF fingerprint]", "Give out one version of a library, page by page from number 0"},

    {"PING", commands::Ping, Access::kConnection, 0, 1, "[message]", "Answer PONG, or the message"},
    {"ECHO", commands::Echo, Access::kConnection, 1, 1, "message", "Answer the message"},
    {"HELLO", commands::Hello, Access::kAnyone, 0, 6,
     "[protocol] [AUTH user password] [SETNAME name]", "Choose RESP2 or RESP3, and describe the daemon"},
    {"AUTH", commands::Auth, Access::kAnyone, 1, 2, "[user] password", "Give the password"},
    {"CLIENT", commands::Client, Access::kConnection, 1, kAnyNumber,
     "ID|GETNAME|SETNAME|SETINFO|INFO|LIST|KILL [value...]", "Name this connection, or list or end connections"},
    {"SLOWLOG", commands::SlowCommands, Access::kConnection, 1, 2,
     "GET|LEN|RESET [count]", "The latest commands that took longer than slow_command"},
    {"USAGE", commands::RecentUsage, Access::kConnection, 0, 0, "", "Who has used the device lately, as JSON"},
    {"SELECT", commands::Select, Access::kConnection, 1, 1, "0", "Do nothing: there is one database"},
    {"INFO", commands::Info, Access::kRead, 0, kAnyNumber, "[section...]", "The daemon's state and counters"},
    {"COMMAND", commands::CommandInfo, Access::kConnection, 0, kAnyNumber,
     "[COUNT|LIST|INFO|DOCS] [command...]", "Describe commands to a client program"},
    {"CONFIG", commands::Config, Access::kConnection, 2, kAnyNumber, "GET pattern...", "The settings in force"},
    {"HELP", commands::Help, Access::kConnection, 0, 1, "[command]", "Describe commands to a person"},
    {"MULTI", commands::Multi, Access::kConnection, 0, 0, "", "Start a group of commands", true},
    {"EXEC", commands::Exec, Access::kConnection, 0, 0, "", "Run the group in order, without isolation", true},
    {"DISCARD", commands::Discard, Access::kConnection, 0, 0, "", "Forget the group", true},
    {"QUIT", commands::Quit, Access::kAnyone, 0, kAnyNumber, "", "Close the connection after its replies", true},
});
// clang-format on

}  // namespace

std::span<const CommandSpec> AllCommands() { return kCommands; }

const CommandSpec* FindCommand(std::string_view name) {
  for (const CommandSpec& spec : kCommands) {
    if (Is(name, spec.name)) return &spec;
  }
  return nullptr;
}

void CheckArity(const CommandSpec& spec, const Command& command) {
  if (command.size() <= spec.min_arguments || command.size() - 1 > spec.max_arguments) {
    Refuse("wrong number of arguments: the form is {} {}", spec.name, spec.syntax);
  }
}

}  // namespace glyphd
