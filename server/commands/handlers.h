// The code behind the table of commands. The number of arguments has been checked. A handler that throws Error has had
// no effect.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/engine.h"
#include "proto/resp_request.h"
#include "server/access/wrong_passwords.h"
#include "server/observe/telemetry.h"
#include "server/session/session.h"
#include "server/settings/settings.h"

namespace glyphd {

// The daemon, as commands see it.
struct Context {
  // The present version. Throws Error as Catalog::Get does, and kChanged if it has another fingerprint than that given.
  [[nodiscard]] std::shared_ptr<const Snapshot> Library(std::string_view name,
                                                        std::optional<std::string_view> fingerprint) const;

  Engine& engine;
  Telemetry& telemetry;
  std::shared_ptr<const Settings> settings;
  WrongPasswords* wrong_passwords = nullptr;  // Null for no slowing
  bool stopping = false;
  // These two are only there for commands that have a session.
  std::function<std::vector<Profile>()> profiles;
  std::function<void(std::uint64_t id, const Error& reason)> kill;
};

enum class ReplyForm {
  kPacked,
  kText,      // An array for each record
  kTextBest,  // One result for each record
  kMatch,
};

// A question that has been read and checked. Its records and ids are still in the command's words.
struct QuestionCommand {
  std::shared_ptr<const Snapshot> library;
  Question question;
  ReplyForm form = ReplyForm::kPacked;
  std::size_t records_word = 0;
  std::size_t ids_word = 0;  // 0 without IDS
  Record image;              // For MATCH, in place of records
};

struct ChangeCommand {
  Change change;
  std::size_t bytes;   // About what it holds in memory
  std::string extent;  // For the log, such as " records=5". Labels are users' text, and stay out of it
  bool text = false;   // LEARN's results are wanted as TEXT
  std::size_t records = 0;
};

namespace commands {

// The first two kinds need no connection, so the NATS worker takes them too.
using Asks = QuestionCommand(const Context& context, const Command& command);
using Shows = void(const Context& context, const Command& command, ReplyWriter& out);
// Nothing means that there is no change to make yet, and the reply is OK.
using Changes = std::optional<ChangeCommand>(const Context& context, Session& session, Command& command);
using Converses = void(const Context& context, Session& session, const Command& command, ReplyWriter& out);

Asks Score, Top, Within, Scores, Match;                                                // questions.cpp
Changes Create, Add, Learn, Remove, Relabel, Remodel, Annotate, Amend, Drop, Restore;  // changes.cpp
Shows Labels, Records, Notes, Describe, Libraries;                                     // contents.cpp
Converses Dump;
Shows Ping, Echo, Select;  // handshake.cpp
Converses Hello, Auth, Quit, Multi, Exec, Discard;
Converses Client, SlowCommands, RecentUsage;  // clients.cpp
Shows Help, CommandInfo, Info, Config;        // help.cpp

// Whether the command holds a password that must wait to be checked. Session::next_try then says until when.
bool MustWaitToTry(const Context& context, Session& session, const Command& command);

}  // namespace commands
}  // namespace glyphd
