#include "engine/store/library_file.h"

#include <fmt/core.h>

#include <string>

#include "engine/store/checksum.h"
#include "engine/store/entries.h"
#include "glyphd/error.h"
#include "proto/fields.h"

namespace glyphd {
namespace {

constexpr std::int64_t kApplicationId = 0x474C5946;  // "GLYF"

// The model has a table of its own so that a commit need not rewrite its 32 KiB.
constexpr const char* kSchema = R"(
CREATE TABLE model (toml TEXT NOT NULL, encoder TEXT NOT NULL);
CREATE TABLE state (next_id INTEGER NOT NULL, size INTEGER NOT NULL, fingerprint TEXT NOT NULL,
                    checksum INTEGER NOT NULL);
CREATE TABLE blocks (number INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, entries BLOB NOT NULL);
INSERT INTO model VALUES ('', '');
INSERT INTO state VALUES (0, 0, '', 0);
)";

std::uint32_t StateChecksum(std::uint32_t next_id, std::size_t size, std::string_view fingerprint, const Notes& notes) {
  return Checksum(fmt::format("{} {} {}{}", next_id, size, fingerprint, notes.Empty() ? "" : " " + notes.Checksum()));
}

std::uint32_t StateChecksum(const Snapshot& library) {
  return StateChecksum(library.NextId(), library.Size(), library.Fingerprint(), library.AllNotes());
}

std::int64_t FormatOf(Database& database) { return Statement(database, "PRAGMA user_version").OnlyRow().Integer(0); }

// From version 1, or from the tables that a new file starts with.
constexpr const char* kUpgradeToVersionTwo =
    "CREATE TABLE notes (name TEXT PRIMARY KEY, bytes BLOB NOT NULL); PRAGMA user_version = 2";

void WriteNotes(Database& database, const Snapshot& library, const Edits& edits) {
  const Notes& notes = library.AllNotes();
  Statement replace(database, "REPLACE INTO notes VALUES (?, ?)");
  if (edits.everything) {
    database.Execute("DELETE FROM notes");
    for (const Note* note : notes.StartingWith("")) replace.Run(note->name, Statement::Blob{note->bytes});
    return;
  }
  Statement remove(database, "DELETE FROM notes WHERE name = ?");
  for (const std::string& name : edits.notes) {
    const Note* note = notes.Find(name);
    note != nullptr ? replace.Run(name, Statement::Blob{note->bytes}) : remove.Run(name);
  }
}

// Stores the entries from `first_id` to below `end_id`, which are the edges of blocks. False if there are none.
bool WriteBlocks(Statement& replace, const Snapshot& library, std::uint32_t first_id, std::uint64_t end_id) {
  std::string entries;
  std::uint32_t number = 0;
  const auto flush = [&] {
    if (!entries.empty()) replace.Run(number, Checksum(entries), Statement::Blob{entries});
  };
  library.ForEach(first_id, [&](const Entry& entry) {
    if (entry.id >= end_id) return false;
    if (entry.id / kIdsPerBlock != number) {
      flush();
      entries.clear();
      number = entry.id / kIdsPerBlock;
    }
    AppendEntry(entries, entry);
    return true;
  });
  flush();
  return !entries.empty();
}

void WriteEdits(Database& database, const Snapshot& library, const Edits& edits) {
  if (FormatOf(database) < 2) database.Execute(kUpgradeToVersionTwo);
  Statement(database, "UPDATE state SET next_id = ?, size = ?, fingerprint = ?, checksum = ?")
      .Run(library.NextId(), static_cast<std::int64_t>(library.Size()), library.Fingerprint(), StateChecksum(library));
  if (edits.everything || edits.model) {
    Statement(database, "UPDATE model SET toml = ?, encoder = ?").Run(library.GetModel().text, library.Encoder());
  }
  if (edits.everything || !edits.notes.empty()) WriteNotes(database, library, edits);
  Statement replace(database, "REPLACE INTO blocks VALUES (?, ?, ?)");
  if (edits.everything) {
    database.Execute("DELETE FROM blocks");
    WriteBlocks(replace, library, 0, library.NextId());
    return;
  }
  for (const std::uint32_t number : edits.blocks) {
    if (!WriteBlocks(replace, library, number * kIdsPerBlock, (std::uint64_t{number} + 1) * kIdsPerBlock)) {
      Statement(database, "DELETE FROM blocks WHERE number = ?").Run(number);
    }
  }
}

Notes ReadNotes(Database& database) {
  Notes notes;
  if (FormatOf(database) == 1) return notes;
  Notes::ByName stored;
  for (Statement row(database, "SELECT name, bytes FROM notes"); row.Step();)
    stored.emplace(row.Bytes(0), row.Bytes(1));
  notes.Set(std::move(stored));
  return notes;
}

LibraryHead ReadLibraryHead(Database& database) {
  Statement row(database, "SELECT toml, encoder, next_id, size, fingerprint, checksum FROM model, state");
  row.OnlyRow();
  LibraryHead head{.model = std::string(row.Bytes(0)),
                   .encoder = std::string(row.Bytes(1)),
                   .next_id = static_cast<std::uint32_t>(row.Integer(2)),
                   .size = static_cast<std::uint32_t>(row.Integer(3)),
                   .fingerprint = std::string(row.Bytes(4)),
                   .notes = ReadNotes(database)};
  if (row.Integer(5) != StateChecksum(head.next_id, head.size, head.fingerprint, head.notes)) {
    throw Error(ErrorKind::kStorage, head.notes.Empty() ? "its state is damaged" : "its state or notes are damaged");
  }
  return head;
}

}  // namespace

void Edits::TouchRange(std::uint32_t first_id, std::uint32_t end_id) {
  if (first_id == end_id) return;
  for (std::uint32_t number = first_id / kIdsPerBlock; number <= (end_id - 1) / kIdsPerBlock; ++number) {
    blocks.insert(blocks.end(), number);
  }
}

void LibraryFile::Write(const std::filesystem::path& file, const Snapshot& library) {
  Database database(file, Database::Mode::kWrite);
  database.Execute(fmt::format("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                               "PRAGMA auto_vacuum = FULL;"
                               "BEGIN; PRAGMA application_id = {}; {}",
                               kApplicationId, kSchema)
                       .c_str());
  WriteEdits(database, library, {.everything = true});
  database.Execute("COMMIT; PRAGMA journal_mode = WAL");
}

LibraryFile::LibraryFile(const std::filesystem::path& file, Database::Mode mode) : database_(file, mode) {
  std::error_code unknown;
  database_.KeepLogOnClose(std::filesystem::exists(LogOf(file), unknown));
  // Exclusive locking keeps the log's index in memory, not in a third file, so a library opens on a full disk.
  database_.Execute("PRAGMA locking_mode = EXCLUSIVE");
  if (Statement(database_, "PRAGMA application_id").OnlyRow().Integer(0) != kApplicationId) {
    throw Error(ErrorKind::kStorage, "it is not a glyphd library");
  }
  if (const auto version = FormatOf(database_); version < 1 || version > kNewestFormat) {
    throw Error(
        ErrorKind::kStorage,
        fmt::format("it has format version {} and this glyphd reads up to version {}, so it needs a newer release",
                    version, kNewestFormat));
  }
  database_.Execute("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY");
}

Snapshot LibraryFile::Load() {
  if (Statement(database_, "PRAGMA quick_check(1)").OnlyRow().Bytes(0) != "ok") {
    throw Error(ErrorKind::kStorage, "it fails SQLite's integrity check");
  }
  LibraryBuilder builder(ReadLibraryHead(database_));
  for (Statement block(database_, "SELECT number, checksum, entries FROM blocks ORDER BY number"); block.Step();) {
    const std::string_view entries = block.Bytes(2);
    if (entries.size() < kStoredEntryBytes || Checksum(entries) != block.Integer(1) ||
        FieldReader(entries).Take<std::uint32_t>() / kIdsPerBlock != block.Integer(0)) {
      throw Error(ErrorKind::kStorage, fmt::format("its block {} is damaged", block.Integer(0)));
    }
    builder.Read(entries);
  }
  Snapshot library = std::move(builder).Finish();
  database_.KeepLogOnClose(false);
  return library;
}

void LibraryFile::Save(const Snapshot& stored, const Snapshot& library, const Edits& edits) {
  if (Statement(database_, "SELECT checksum FROM state").OnlyRow().Integer(0) != StateChecksum(stored)) {
    throw Error(ErrorKind::kStorage, "it has changed since it was loaded; restart to load it again");
  }
  const std::string change_nothing = fmt::format("PRAGMA user_version = {}", FormatOf(database_));
  database_.KeepLogOnClose(false);
  try {
    database_.Execute("BEGIN IMMEDIATE");
    WriteEdits(database_, library, edits);
    database_.Execute("COMMIT");
  } catch (...) {
    database_.Attempt("ROLLBACK");
    // A commit that was written but not synced would come back after a crash. One that changes nothing overwrites it.
    database_.Attempt(change_nothing.c_str());
    // Gives back the space that the attempt took.
    database_.Attempt("PRAGMA wal_checkpoint(TRUNCATE)");
    throw;
  }
}

}  // namespace glyphd
