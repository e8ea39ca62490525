// The commands that show what libraries hold.
#include <algorithm>

#include "engine/store/dump.h"
#include "server/commands/arguments.h"
#include "server/commands/handlers.h"

namespace glyphd::commands {
namespace {

// An array with `bytes_of(library, id, record)` for each id that is there.
template <typename BytesOf>
void ListEntries(Session& session, const Command& command, BytesOf bytes_of) {
  std::size_t index = 2;
  const std::vector<std::uint32_t> ids = ReadIds(command, index);
  const Snapshot& library = *session.Library(command[1], ReadOptions(command, index, Options::kIf).Fingerprint());
  const std::size_t max_reply = session.GetSettings().max_reply.bytes;
  ReplyWriter& out = session.Reply();
  const std::size_t start = out.Size();
  out.Array(ids.size());
  for (const std::uint32_t id : ids) {
    const Record* record = library.Find(id);
    record != nullptr ? out.Bulk(bytes_of(library, id, *record)) : out.Null();
    if (out.Size() - start > max_reply) {
      out.Truncate(start);
      throw ReplyTooLarge(max_reply);
    }
  }
}

}  // namespace

void Labels(Session& session, Command& command) {
  ListEntries(session, command,
              [](const Snapshot& library, std::uint32_t id, const Record&) { return library.Label(id); });
}

void Records(Session& session, Command& command) {
  ListEntries(session, command, [](const Snapshot&, std::uint32_t, const Record& record) {
    return std::string_view(reinterpret_cast<const char*>(&record), sizeof(record));
  });
}

void Notes(Session& session, Command& command) {
  const Options options = ReadOptions(command, 2, Options::kPrefix | Options::kIf);
  const auto notes = session.Library(command[1], options.Fingerprint())->AllNotes().StartingWith(options.prefix);
  std::size_t bytes = 0;
  for (const auto& note : notes) bytes += note->name.size() + note->bytes.size();
  if (const std::size_t limit = session.GetSettings().max_reply.bytes; bytes > limit) throw ReplyTooLarge(limit);
  ReplyWriter& out = session.Reply();
  out.Map(notes.size());
  for (const auto& note : notes) {
    out.Bulk(note->name);
    out.Bulk(note->bytes);
  }
}

void Describe(Session& session, Command& command) {
  const Snapshot& library = *session.Library(command[1], ReadOptions(command, 2, Options::kIf).Fingerprint());
  const std::string kernel = session.GetServices().Variant(library.GetModel());
  ReplyWriter& out = session.Reply();
  out.Map(6);
  out.Bulk("size");
  out.Integer(library.Size());
  out.Bulk("next_id");
  out.Integer(library.NextId());
  out.Bulk("model");
  out.Bulk(library.GetModel().text);
  out.Bulk("encoder");
  out.Bulk(library.Encoder());
  out.Bulk("fingerprint");
  out.Bulk(library.Fingerprint());
  out.Bulk("kernel");
  out.Bulk(kernel);
}

void Libraries(Session& session, Command& /*command*/) {
  const std::vector<std::string> names = session.GetServices().Names();
  std::size_t bytes = 0;
  for (const std::string& name : names) bytes += name.size();
  if (const std::size_t limit = session.GetSettings().max_reply.bytes; bytes > limit) throw ReplyTooLarge(limit);
  ReplyWriter& out = session.Reply();
  out.Array(names.size());
  for (const std::string& name : names) out.Bulk(name);
}

// Page 0 pins the library's present version to the connection, so that changes meanwhile do not show.
void Dump(Session& session, Command& command) {
  const bool numbered = command.size() > 2 && !Is(command[2], "IF");
  const std::uint64_t number = numbered ? ReadPageNumber(command[2]) : 0;
  const Options options = ReadOptions(command, numbered ? 3 : 2, Options::kIf);
  std::optional<ClientState::Dump>& dump = session.Client().dump;
  if (number == 0) {
    dump = ClientState::Dump{std::string(command[1]), session.Library(command[1], options.Fingerprint())};
  } else if (const std::uint64_t expected = dump && dump->library == command[1] ? dump->page : 0; number != expected) {
    throw OutOfTurn(command, number, expected);
  } else if (options.Has(Options::kIf) && options.fingerprint != dump->version->Fingerprint()) {
    throw Error(ErrorKind::kChanged, "the version being dumped has another fingerprint");
  }
  const std::size_t page_bytes = std::min(kDumpPageBytes, session.GetSettings().max_reply.bytes);
  const DumpPage page = DumpFrom(*dump->version, dump->cursor, page_bytes);
  dump->cursor = page.next;
  dump->page = page.next == 0 ? 0 : number + 1;
  ReplyWriter& out = session.Reply();
  out.Array(2);
  out.Integer(dump->page);
  out.Bulk(page.bytes);
  if (page.next == 0) dump.reset();
}

}  // namespace glyphd::commands
