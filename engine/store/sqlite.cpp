#include "engine/store/sqlite.h"

#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <string>
#include <system_error>

#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr int kMillisecondsToWaitForLock = 2000;

// SQLite can neither lock a file nor make its log on a read-only mount. It needs no lock, as the directory has ours.
// An immutable file needs no log either, but SQLite would then ignore one that a crash has left.
std::string ReadOnlyUri(const std::filesystem::path& file) {
  std::string uri = "file://";
  for (const char letter : file.string()) {
    uri += letter == '%' ? "%25" : letter == '?' ? "%3F" : letter == '#' ? "%23" : std::string(1, letter);
  }
  return uri + (std::filesystem::exists(LogOf(file)) ? "?vfs=unix-none" : "?immutable=1");
}

}  // namespace

std::filesystem::path LogOf(const std::filesystem::path& file) { return file.string() + "-wal"; }

Database::Database(const std::filesystem::path& file, Mode mode) : handle_(nullptr, sqlite3_close) {
  const bool read_only =
      mode == Mode::kRead && (eaccess(file.c_str(), W_OK) != 0 || eaccess(file.parent_path().c_str(), W_OK) != 0);
  const int flags = read_only ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : SQLITE_OPEN_READWRITE;
  const std::string name = read_only ? ReadOnlyUri(file) : file.string();
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  Check(status);
  if (mode == Mode::kWrite) sqlite3_busy_timeout(handle, kMillisecondsToWaitForLock);
}

void Database::Execute(const char* sql) { Check(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr)); }

void Database::Attempt(const char* sql) noexcept { sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr); }

void Database::KeepLogOnClose(bool keep) {
  Check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep ? 1 : 0, nullptr));
}

void Database::Check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  if (status == SQLITE_BUSY) throw Error(ErrorKind::kBusy, "another program has it open");
  std::string message = sqlite3_errmsg(handle_.get());
  if (const int cause = sqlite3_system_errno(handle_.get());
      cause != 0 && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)) {
    message += " (" + std::generic_category().message(cause) + ")";
  }
  throw Error(ErrorKind::kStorage, message);
}

Statement::Statement(Database& database, const char* sql) : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  database_.Check(sqlite3_prepare_v2(database_.handle_.get(), sql, -1, &handle, nullptr));
  handle_.reset(handle);
}

bool Statement::Step() {
  const int status = sqlite3_step(handle_.get());
  database_.Check(status);
  return status == SQLITE_ROW;
}

Statement& Statement::OnlyRow() {
  if (!Step()) throw Error(ErrorKind::kStorage, "a row is missing");
  return *this;
}

std::int64_t Statement::Integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

std::string_view Statement::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  if (bytes == nullptr && sqlite3_errcode(database_.handle_.get()) == SQLITE_NOMEM) throw std::bad_alloc();
  if (bytes == nullptr) return "";
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Statement::Bind(int position, std::int64_t value) {
  database_.Check(sqlite3_bind_int64(handle_.get(), position, value));
}

void Statement::Bind(int position, std::string_view text) {
  database_.Check(sqlite3_bind_text64(handle_.get(), position, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::Bind(int position, Blob blob) {
  database_.Check(sqlite3_bind_blob64(handle_.get(), position, blob.bytes.data(), blob.bytes.size(), SQLITE_STATIC));
}

int Statement::Finish() {
  Step();
  sqlite3_reset(handle_.get());
  return sqlite3_changes(database_.handle_.get());
}

}  // namespace glyphd
