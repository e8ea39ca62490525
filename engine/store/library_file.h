// One library in one SQLite file. docs/operations.md gives the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "engine/library/snapshot.h"
#include "engine/store/sqlite.h"

namespace glyphd {

// A row of the file holds the entries of this many consecutive ids, and is rewritten whole when one of them changes.
inline constexpr std::uint32_t kIdsPerBlock = 256;

// Where a version of a library differs from the stored one.
struct Edits {
  bool everything = false;
  bool model = false;
  std::set<std::uint32_t> blocks;
  std::set<std::string> notes;

  void Touch(std::uint32_t id) { blocks.insert(blocks.end(), id / kIdsPerBlock); }
  void TouchRange(std::uint32_t first_id, std::uint32_t end_id);
  [[nodiscard]] bool Any() const { return everything || model || !blocks.empty() || !notes.empty(); }
};

// For one thread at a time. An Error's message gives the cause but not the file.
class LibraryFile {
 public:
  // Fills an empty file. It is neither whole nor on disk until the caller has synced it.
  static void Write(const std::filesystem::path& file, const Snapshot& library);

  // Refuses a file of another program or a newer format. It is written only once it has proved sound.
  LibraryFile(const std::filesystem::path& file, Database::Mode mode);

  Snapshot Load();
  // Turns the file from `stored` into `library`, durably; or throws and leaves it as it was.
  void Save(const Snapshot& stored, const Snapshot& library, const Edits& edits);

 private:
  Database database_;
};

}  // namespace glyphd
