// The commands that show what libraries hold.
#include <algorithm>

#include "engine/store/dump.h"
#include "server/commands/arguments.h"
#include "server/commands/handlers.h"

namespace glyphd {

std::shared_ptr<const Snapshot> Context::Library(std::string_view name,
                                                 std::optional<std::string_view> fingerprint) const {
  std::shared_ptr<const Snapshot> library = engine.Libraries().Get(name);
  if (fingerprint && !library->Is(*fingerprint)) {
    throw Error(ErrorKind::kChanged, fmt::format("library {} has the fingerprint {}, not {}", name,
                                                 library->Fingerprint(), Quoted(*fingerprint)));
  }
  return library;
}

namespace commands {
namespace {

// An array with `bytes_of(library, id, record)` for each id that is there.
template <typename BytesOf>
void ListEntries(const Context& context, const Command& command, ReplyWriter& out, BytesOf bytes_of) {
  std::size_t index = 2;
  const std::vector<std::uint32_t> ids = ReadIds(command, index);
  const auto version = context.Library(command[1], ReadOptions(command, index, Options::kIf).Fingerprint());
  const Snapshot& library = *version;
  const std::size_t max_reply = context.settings->max_reply.bytes;
  const std::size_t start = out.Size();
  out.Array(ids.size());
  for (const std::uint32_t id : ids) {
    const Record* record = library.Find(id);
    record != nullptr ? out.Bulk(bytes_of(library, id, *record)) : out.Null();
    if (out.Size() - start > max_reply) throw ReplyTooLarge(max_reply);
  }
}

}  // namespace

void Labels(const Context& context, const Command& command, ReplyWriter& out) {
  ListEntries(context, command, out,
              [](const Snapshot& library, std::uint32_t id, const Record&) { return library.Label(id); });
}

void Records(const Context& context, const Command& command, ReplyWriter& out) {
  ListEntries(context, command, out, [](const Snapshot&, std::uint32_t, const Record& record) {
    return std::string_view(reinterpret_cast<const char*>(&record), sizeof(record));
  });
}

void Notes(const Context& context, const Command& command, ReplyWriter& out) {
  const Options options = ReadOptions(command, 2, Options::kPrefix | Options::kIf);
  const auto library = context.Library(command[1], options.Fingerprint());
  const auto notes = library->AllNotes().StartingWith(options.prefix);
  std::size_t bytes = 0;
  for (const Note* note : notes) bytes += note->name.size() + note->bytes.size();
  if (const std::size_t limit = context.settings->max_reply.bytes; bytes > limit) throw ReplyTooLarge(limit);
  out.Map(notes.size());
  for (const Note* note : notes) {
    out.Bulk(note->name);
    out.Bulk(note->bytes);
  }
}

void Describe(const Context& context, const Command& command, ReplyWriter& out) {
  const auto version = context.Library(command[1], ReadOptions(command, 2, Options::kIf).Fingerprint());
  const Snapshot& library = *version;
  const std::string kernel = context.engine.Variant(library.GetModel());
  out.Map(7);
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
  out.Bulk("revision");
  out.Bulk(library.Revision());
}

void Libraries(const Context& context, const Command& /*command*/, ReplyWriter& out) {
  const std::vector<std::string> names = context.engine.Libraries().Names();
  std::size_t bytes = 0;
  for (const std::string& name : names) bytes += name.size();
  if (const std::size_t limit = context.settings->max_reply.bytes; bytes > limit) throw ReplyTooLarge(limit);
  out.Array(names.size());
  for (const std::string& name : names) out.Bulk(name);
}

// Page 0 pins the library's present version to the connection, so that changes meanwhile do not show.
void Dump(const Context& context, Session& session, const Command& command, ReplyWriter& out) {
  const bool numbered = command.size() > 2 && !Is(command[2], "IF");
  const std::uint64_t number = numbered ? ReadPageNumber(command[2]) : 0;
  const Options options = ReadOptions(command, numbered ? 3 : 2, Options::kIf);
  std::optional<Session::Dump>& dump = session.dump;
  if (number == 0) {
    dump = Session::Dump{std::string(command[1]), context.Library(command[1], options.Fingerprint())};
  } else if (const std::uint64_t expected = dump && dump->library == command[1] ? dump->page : 0; number != expected) {
    throw OutOfTurn(command, number, expected);
  } else if (options.Has(Options::kIf) && !dump->version->Is(options.fingerprint)) {
    throw Error(ErrorKind::kChanged, "the version being dumped has another fingerprint");
  }
  const std::size_t page_bytes = std::min(kDumpPageBytes, context.settings->max_reply.bytes);
  const DumpPage page = DumpFrom(*dump->version, dump->cursor, page_bytes);
  dump->cursor = page.next;
  dump->page = page.next == 0 ? 0 : number + 1;
  out.Array(2);
  out.Integer(dump->page);
  out.Bulk(page.bytes);
  if (page.next == 0) dump.reset();
}

}  // namespace commands
}  // namespace glyphd
