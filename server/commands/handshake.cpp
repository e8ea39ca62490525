// The commands that set up a connection, and those that group others.
#include <algorithm>

#include "server/commands/arguments.h"
#include "server/commands/handlers.h"
#include "server/version.h"

namespace glyphd::commands {
namespace {

// Errors here never quote an argument, which may be a password.
Role CheckPassword(const Session& session, std::string_view password) {
  const Role role = RoleOf(password, session.GetSettings());
  if (role == Role::kNone) throw Error(ErrorKind::kWrongPass, "that is not this daemon's password");
  return role;
}

void CheckClientName(std::string_view name) {
  constexpr std::size_t kLongest = 255;
  if (name.size() > kLongest || std::ranges::any_of(name, [](char each) { return each <= ' ' || each > '~'; })) {
    Refuse("a connection's name is up to {} printable ASCII characters, without spaces", kLongest);
  }
}

void WriteEcho(Session& session, std::string_view message) {
  if (const std::size_t limit = session.GetSettings().max_reply.bytes; message.size() > limit)
    throw ReplyTooLarge(limit);
  session.Reply().Bulk(message);
}

}  // namespace

void Ping(Session& session, Command& command) {
  command.size() == 1 ? session.Reply().Status("PONG") : WriteEcho(session, command[1]);
}

void Echo(Session& session, Command& command) { WriteEcho(session, command[1]); }

void Hello(Session& session, Command& command) {
  Protocol protocol = session.Replies().GetProtocol();
  if (command.size() > 1) {
    if (command[1] != "2" && command[1] != "3") Refuse("unsupported protocol version: HELLO takes 2 or 3");
    protocol = command[1] == "3" ? Protocol::kResp3 : Protocol::kResp2;
  }
  Role role = session.Client().role;
  std::string name = session.Client().name;
  for (std::size_t index = 2; index < command.size();) {
    if (Is(command[index], "AUTH") && index + 2 < command.size()) {
      role = CheckPassword(session, command[index + 2]);
      index += 3;
    } else if (Is(command[index], "SETNAME") && index + 1 < command.size()) {
      CheckClientName(command[index + 1]);
      name = command[index + 1];
      index += 2;
    } else {
      Refuse("the form is HELLO [protocol] [AUTH user password] [SETNAME name]");
    }
  }
  if (role == Role::kNone) {
    throw Error(ErrorKind::kNoAuth, "this daemon needs a password: send AUTH first, or HELLO 3 AUTH default password");
  }
  session.Client().role = role;
  session.Client().name = name;
  session.GetQuestions().Flush();
  session.Replies().SetProtocol(protocol);

  ReplyWriter& out = session.Reply();
  out.Map(7);
  for (const std::string_view word : {"server", "glyphd", "version"}) out.Bulk(word);
  out.Bulk(DaemonVersion());
  out.Bulk("proto");
  out.Integer(static_cast<int>(protocol));
  out.Bulk("id");
  out.Integer(session.Id());
  for (const std::string_view word : {"mode", "standalone", "role", "master", "modules"}) out.Bulk(word);
  out.Array(0);
}

void Auth(Session& session, Command& command) {
  session.Client().role = CheckPassword(session, command[command.size() - 1]);
  session.Reply().Status("OK");
}

void Client(Session& session, Command& command) {
  const auto is = [&command](std::string_view name, std::size_t values) {
    return Is(command[1], name) && command.size() == values + 2;
  };
  std::string& name = session.Client().name;
  if (is("ID", 0)) {
    session.Reply().Integer(session.Id());
  } else if (is("GETNAME", 0)) {
    name.empty() ? session.Reply().Null() : session.Reply().Bulk(name);
  } else if (is("SETNAME", 1)) {
    CheckClientName(command[2]);
    name = command[2];
    session.Reply().Status("OK");
  } else if (is("SETINFO", 2) || Is(command[1], "MAINT_NOTIFICATIONS")) {
    session.Reply().Status("OK");  // Stock clients send these unasked. The daemon has no use for one, and no notices
  } else if (is("INFO", 0)) {
    session.Reply().Bulk(fmt::format("id={} addr={} name={} db=0 resp={}\n", session.Id(), session.Address(), name,
                                     static_cast<int>(session.Replies().GetProtocol())));
  } else {
    Refuse("CLIENT takes ID, GETNAME, SETNAME name, SETINFO attribute value or INFO");
  }
}

void Select(Session& session, Command& command) {
  if (command[1] != "0") Refuse("there is only database 0: libraries are told apart by name");
  session.Reply().Status("OK");
}

void Quit(Session& session, Command& /*command*/) {
  session.Reply().Status("OK");
  session.Quit();
}

void Multi(Session& session, Command& /*command*/) {
  if (session.Client().group) Refuse("MULTI cannot be nested: send EXEC or DISCARD first");
  session.Client().group = std::make_unique<Group>();
  session.Reply().Status("OK");
}

void Exec(Session& session, Command& /*command*/) {
  std::unique_ptr<Group> group = std::move(session.Client().group);
  if (!group) Refuse("EXEC without MULTI");
  if (group->Overflowed()) throw GroupTooLarge(session.GetSettings());
  if (session.Draining()) throw ShuttingDown();
  session.Reply().Array(group->Size());
  session.Replay(std::move(group));
}

void Discard(Session& session, Command& /*command*/) {
  if (!session.Client().group) Refuse("DISCARD without MULTI");
  session.Client().group.reset();
  session.Reply().Status("OK");
}

}  // namespace glyphd::commands
