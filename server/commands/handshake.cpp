// The commands that set up a connection, and those that group others.
#include "server/commands/arguments.h"
#include "server/commands/handlers.h"
#include "server/version.h"

namespace glyphd::commands {
namespace {

// Errors here never quote an argument, which may be a password.
Role CheckPassword(const Context& context, const Session& session, std::string_view password) {
  if (IsShutOut(session.peer, *context.settings)) throw Error(ErrorKind::kNoAuth, HowToEnter(*context.settings));
  const Role role = RoleOf(password, *context.settings);
  if (role != Role::kNone) return role;
  if (context.wrong_passwords != nullptr)
    context.wrong_passwords->Count(session.peer.source, WrongPasswords::Clock::now());
  throw Error(ErrorKind::kWrongPass, "that is not this daemon's password");
}

void WriteEcho(const Context& context, ReplyWriter& out, std::string_view message) {
  if (const std::size_t limit = context.settings->max_reply.bytes; message.size() > limit) throw ReplyTooLarge(limit);
  out.Bulk(message);
}

}  // namespace

bool MustWaitToTry(const Context& context, Session& session, const Command& command) {
  if (context.wrong_passwords == nullptr ||
      !(Is(command[0], "AUTH") || (Is(command[0], "HELLO") && command.size() > 4))) {
    return false;
  }
  const auto next_try = context.wrong_passwords->NextTry(session.peer.source);
  session.next_try = next_try > WrongPasswords::Clock::now() ? next_try : WrongPasswords::Clock::time_point();
  return session.next_try == next_try;
}

void Ping(const Context& context, const Command& command, ReplyWriter& out) {
  command.size() == 1 ? out.Status("PONG") : WriteEcho(context, out, command[1]);
}

void Echo(const Context& context, const Command& command, ReplyWriter& out) { WriteEcho(context, out, command[1]); }

void Hello(const Context& context, Session& session, const Command& command, ReplyWriter& out) {
  Protocol protocol = session.protocol;
  if (command.size() > 1) {
    if (command[1] != "2" && command[1] != "3") Refuse("unsupported protocol version: HELLO takes 2 or 3");
    protocol = command[1] == "3" ? Protocol::kResp3 : Protocol::kResp2;
  }
  Role role = session.role;
  std::string name = session.name;
  for (std::size_t index = 2; index < command.size();) {
    if (Is(command[index], "AUTH") && index + 2 < command.size()) {
      role = CheckPassword(context, session, command[index + 2]);
      index += 3;
    } else if (Is(command[index], "SETNAME") && index + 1 < command.size()) {
      CheckClientName(command[index + 1]);
      name = command[index + 1];
      index += 2;
    } else {
      Refuse("the form is HELLO [protocol] [AUTH user password] [SETNAME name]");
    }
  }
  if (role == Role::kNone) throw Error(ErrorKind::kNoAuth, HowToEnter(*context.settings));
  session.role = role;
  session.name = name;
  session.protocol = protocol;
  context.telemetry.RecordName(session.id, session.address, name);
  out.SetProtocol(protocol);

  out.Map(7);
  for (const std::string_view word : {"server", "glyphd", "version"}) out.Bulk(word);
  out.Bulk(DaemonVersion());
  out.Bulk("proto");
  out.Integer(static_cast<int>(protocol));
  out.Bulk("id");
  out.Integer(session.id);
  for (const std::string_view word : {"mode", "standalone", "role", "master", "modules"}) out.Bulk(word);
  out.Array(0);
}

void Auth(const Context& context, Session& session, const Command& command, ReplyWriter& out) {
  session.role = CheckPassword(context, session, command[command.size() - 1]);
  out.Status("OK");
}

void Select(const Context& /*context*/, const Command& command, ReplyWriter& out) {
  if (command[1] != "0") Refuse("there is only database 0: libraries are told apart by name");
  out.Status("OK");
}

void Quit(const Context& /*context*/, Session& session, const Command& /*command*/, ReplyWriter& out) {
  out.Status("OK");
  session.closing = true;
}

void Multi(const Context& /*context*/, Session& session, const Command& /*command*/, ReplyWriter& out) {
  if (session.group) Refuse("MULTI cannot be nested: send EXEC or DISCARD first");
  session.group = std::make_unique<Group>();
  out.Status("OK");
}

void Exec(const Context& context, Session& session, const Command& /*command*/, ReplyWriter& out) {
  std::unique_ptr<Group> group = std::move(session.group);
  if (!group) Refuse("EXEC without MULTI");
  if (group->Overflowed()) throw GroupTooLarge(*context.settings);
  if (context.stopping) throw ShuttingDown();
  out.Array(group->Size());
  session.replay = std::move(group);
}

void Discard(const Context& /*context*/, Session& session, const Command& /*command*/, ReplyWriter& out) {
  if (!session.group) Refuse("DISCARD without MULTI");
  session.group.reset();
  out.Status("OK");
}

}  // namespace glyphd::commands
