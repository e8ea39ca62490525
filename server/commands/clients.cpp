// The commands that show who is using the daemon, and that end a connection.
#include <algorithm>
#include <limits>

#include "server/commands/arguments.h"
#include "server/commands/handlers.h"
#include "server/observe/ledger.h"
#include "server/observe/pages.h"
#include "server/observe/slow_log.h"

namespace glyphd::commands {
namespace {

void RequireFullPassword(const Session& session, std::string_view command) {
  if (session.role == Role::kFull) return;
  throw Error(ErrorKind::kNoPerm,
              fmt::format("this password allows questions only, and {} needs the full one", command));
}

std::uint64_t ReadClientId(std::string_view word) {
  return ReadNumber(word, "a client's id", 1, std::numeric_limits<std::int64_t>::max());
}

// Redis's fields, then ours. Those that are always 0 are there because stock clients insist on them.
std::string ClientLine(const Context& context, const Profile& session) {
  const auto seconds_since = [now = std::chrono::steady_clock::now()](auto time) {
    return (now - time) / std::chrono::seconds(1);
  };
  const Ledger::Account account = context.telemetry.GetLedger().Find(session.id);
  const Usage& usage = account.usage;
  return fmt::format(
      "id={} addr={} name={} age={} idle={} flags={} db=0 sub=0 psub=0 multi={} qbuf=0 qbuf-free=0 argv-mem=0 obl=0 "
      "oll=0 "
      "omem={} tot-mem=0 cmd={} user=default resp={} "
      "library={} records={:.0f} batches={:.3f} busy-seconds={:.6f} queued-records={:.0f} queue-seconds={:.6f} "
      "questions={} "
      "p50-seconds={:.6f} p99-seconds={:.6f}\n",
      session.id, session.address, session.name, seconds_since(session.opened), seconds_since(session.heard),
      session.grouped >= 0 ? 'x' : 'N', session.grouped, session.unread,
      session.command.empty() ? "NULL" : SmallLetters(session.command), static_cast<int>(session.protocol),
      account.library, usage.requests, usage.batches, usage.busy_seconds, account.queued_records, usage.queue_seconds,
      usage.latencies.Count(), usage.latencies.Quantile(0.5).value_or(0), usage.latencies.Quantile(0.99).value_or(0));
}

void ListClients(const Context& context, const Command& command, ReplyWriter& out) {
  std::vector<std::uint64_t> ids;
  if (command.size() > 3 && Is(command[2], "ID")) {
    for (std::size_t index = 3; index < command.size(); ++index) ids.push_back(ReadClientId(command[index]));
    std::ranges::sort(ids);
  } else if (command.size() != 2 && !(command.size() == 4 && Is(command[2], "TYPE") && Is(command[3], "NORMAL"))) {
    Refuse("the form is CLIENT LIST [TYPE normal | ID id...]");
  }
  std::string lines;
  for (const Profile& session : context.profiles()) {
    if (ids.empty() || std::ranges::binary_search(ids, session.id)) lines += ClientLine(context, session);
  }
  if (const std::size_t limit = context.settings->max_reply.bytes; lines.size() > limit) throw ReplyTooLarge(limit);
  out.Bulk(lines);
}

void KillClient(const Context& context, Session& session, const Command& command, ReplyWriter& out) {
  RequireFullPassword(session, "CLIENT KILL");
  const bool old_form = command.size() == 3;  // An address alone
  std::uint64_t id = 0;
  std::string_view address = old_form ? command[2] : "";
  bool skip_me = !old_form;
  bool understood = old_form || command.size() % 2 == 0;
  for (std::size_t index = 2; index + 1 < command.size(); index += 2) {
    const std::string_view value = command[index + 1];
    if (Is(command[index], "ID")) {
      id = ReadClientId(value);
    } else if (Is(command[index], "ADDR")) {
      address = value;
      understood &= !address.empty();
    } else {
      understood &= Is(command[index], "SKIPME") && (Is(value, "YES") || Is(value, "NO"));
      skip_me = Is(value, "YES");
    }
  }
  if (!understood || (id == 0 && address.empty()))
    Refuse("the form is CLIENT KILL ID id | ADDR address [SKIPME yes|no]");
  std::int64_t killed = 0;
  for (const Profile& other : context.profiles()) {
    if ((id != 0 && id != other.id) || (!address.empty() && address != other.address)) continue;
    if (other.id != session.id) {
      context.kill(other.id, {ErrorKind::kInvalid, fmt::format("ended by CLIENT KILL from {}", session.address)});
    } else if (skip_me) {
      continue;
    } else {
      session.closing = true;  // Like QUIT, so its earlier commands are still answered
    }
    ++killed;
  }
  if (old_form && killed == 0) Refuse("No such client: CLIENT LIST gives the addresses");
  old_form ? out.Status("OK") : out.Integer(killed);
}

void WriteSlowEntry(ReplyWriter& out, const SlowLog::Entry& entry) {
  out.Array(6);
  out.Integer(entry.id);
  out.Integer(std::chrono::system_clock::to_time_t(entry.start));
  out.Integer(entry.elapsed / std::chrono::microseconds(1));
  out.Array(entry.words.size());
  for (const std::string& word : entry.words) out.Bulk(word);
  out.Bulk(entry.client.address);
  out.Bulk(entry.client.name);
}

}  // namespace

void Client(const Context& context, Session& session, const Command& command, ReplyWriter& out) {
  const auto is = [&command](std::string_view name, std::size_t values) {
    return Is(command[1], name) && command.size() == values + 2;
  };
  if (is("ID", 0)) {
    out.Integer(session.id);
  } else if (is("GETNAME", 0)) {
    session.name.empty() ? out.Null() : out.Bulk(session.name);
  } else if (is("SETNAME", 1)) {
    CheckClientName(command[2]);
    session.name = command[2];
    context.telemetry.RecordName(session.id, session.address, session.name);
    out.Status("OK");
  } else if (is("SETINFO", 2) || Is(command[1], "MAINT_NOTIFICATIONS")) {
    out.Status("OK");  // Stock clients send these unasked. The daemon has no use for one, and no notices
  } else if (is("INFO", 0)) {
    out.Bulk(ClientLine(context, session));
  } else if (Is(command[1], "LIST")) {
    ListClients(context, command, out);
  } else if (Is(command[1], "KILL")) {
    KillClient(context, session, command, out);
  } else {
    Refuse("CLIENT takes ID, GETNAME, SETNAME name, SETINFO attribute value, INFO, LIST or KILL ID id");
  }
}

void SlowCommands(const Context& context, Session& session, const Command& command, ReplyWriter& out) {
  SlowLog& log = context.telemetry.GetSlowLog();
  if (Is(command[1], "GET")) {
    const std::string_view count = command.size() == 3 ? command[2] : "10";
    const std::vector<SlowLog::Entry> entries =
        count == "-1" ? log.Latest()
                      : log.Latest(ReadNumber(count, "the count", 0, std::numeric_limits<std::int64_t>::max()));
    out.Array(entries.size());
    for (const SlowLog::Entry& entry : entries) WriteSlowEntry(out, entry);
  } else if (Is(command[1], "LEN") && command.size() == 2) {
    out.Integer(log.Latest().size());
  } else if (Is(command[1], "RESET") && command.size() == 2) {
    RequireFullPassword(session, "SLOWLOG RESET");
    log.Reset();
    out.Status("OK");
  } else {
    Refuse("SLOWLOG takes GET [count], LEN or RESET");
  }
}

void RecentUsage(const Context& context, Session& /*session*/, const Command& /*command*/, ReplyWriter& out) {
  out.Bulk(UsageJson(context.telemetry));
}

}  // namespace glyphd::commands
