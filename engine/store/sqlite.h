// As much of SQLite as a library file needs. A failure is std::bad_alloc, Error (kBusy) where another program has the
// file open, or else Error (kStorage).
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace glyphd {

// The write-ahead log that SQLite keeps beside a file.
std::filesystem::path LogOf(const std::filesystem::path& file);

// For one thread at a time.
class Database {
 public:
  enum class Mode {
    kRead,   // Works where nothing can be written, and never waits for another program
    kWrite,  // Waits a moment for another program to close the file
  };

  Database(const std::filesystem::path& file, Mode mode);

  // Any number of statements, without parameters.
  void Execute(const char* sql);
  // Execute, for cleaning up after a failure: it may fail too.
  void Attempt(const char* sql) noexcept;
  // Closing normally folds the write-ahead log into the file and deletes it.
  void KeepLogOnClose(bool keep);

 private:
  friend class Statement;

  void Check(int status) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  struct Blob {
    std::string_view bytes;
  };

  Statement(Database& database, const char* sql);

  // Runs a statement that gives no rows, and returns how many it changed. It may be run again.
  template <typename... Values>
  int Run(const Values&... values) {
    [[maybe_unused]] int position = 0;
    (Bind(++position, values), ...);
    return Finish();
  }

  // Moves to the next row; false past the last.
  bool Step();
  // Step, where the lack of a row means damage.
  Statement& OnlyRow();
  [[nodiscard]] std::int64_t Integer(int column) const;
  // Lasts until the next Step.
  [[nodiscard]] std::string_view Bytes(int column) const;

 private:
  void Bind(int position, std::int64_t value);
  void Bind(int position, std::string_view text);
  void Bind(int position, Blob blob);
  int Finish();

  Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

}  // namespace glyphd
