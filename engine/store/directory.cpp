#include "engine/store/directory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "glyphd/error.h"
#include "proto/library_name.h"

namespace glyphd {
namespace {

constexpr std::string_view kLibraryExtension = ".sqlite";
// A library on its way in or out. No library's name starts with a dot.
constexpr std::string_view kTransitName = ".transit";
// Each takes two descriptors, which connections need too.
constexpr std::size_t kMaxOpenFiles = 16;

std::string CauseOf(const std::runtime_error& failure) {
  const auto* system = dynamic_cast<const std::system_error*>(&failure);
  return system != nullptr ? system->code().message() : failure.what();
}

Error StorageFailure(std::string_view verb, const std::filesystem::path& path, const std::runtime_error& failure) {
  return {ErrorKind::kStorage, fmt::format("cannot {} {}: {}", verb, path.string(), CauseOf(failure))};
}

// For a file that was copied in, or made by release 0.1. That of another user, or on a read-only mount, stays as it is.
void KeepToOwner(const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    chmod(file.c_str(), status.st_mode & S_IRWXU);
  }
}

// Needs no memory, so it cannot fail after a change has taken effect.
template <typename... Paths>
void RemoveFiles(const Paths&... files) noexcept {
  (unlink(files.c_str()), ...);
}

}  // namespace

DataDirectory::Descriptor::Descriptor(const std::filesystem::path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (number_ < 0) throw std::system_error(errno, std::generic_category());
}

DataDirectory::Descriptor::~Descriptor() { close(number_); }

bool DataDirectory::Descriptor::TryLock() const {
  if (flock(number_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  throw std::system_error(errno, std::generic_category());
}

void DataDirectory::Descriptor::Sync() const {
  if (fsync(number_) != 0) throw std::system_error(errno, std::generic_category());
}

// The lock is on the directory itself: it needs no disk space, cannot be deleted, and ends with the process.
DataDirectory::DataDirectory(const std::filesystem::path& path) try
    : path_(Make(path)), descriptor_(path_, O_RDONLY | O_DIRECTORY) {
  if (!descriptor_.TryLock()) {
    throw Error(ErrorKind::kStorage, "it is in use by another glyphd; stop that one, or choose another directory");
  }
  RemoveFiles(path_ / kTransitName, LogOf(path_ / kTransitName));
} catch (const std::runtime_error& failure) {
  throw StorageFailure("use the data directory", path, failure);
}

std::filesystem::path DataDirectory::Make(const std::filesystem::path& path) {
  std::filesystem::path whole = std::filesystem::absolute(path);
  if (std::filesystem::exists(whole)) return whole;
  const std::filesystem::path parent = Make(whole.parent_path());
  if (mkdir(whole.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw std::system_error(errno, std::generic_category());
  Descriptor(parent, O_RDONLY).Sync();
  return whole;
}

std::filesystem::path DataDirectory::FileOf(const std::string& name) const {
  return path_ / (name + std::string(kLibraryExtension));
}

std::vector<std::string> DataDirectory::Names() const try {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() == kLibraryExtension && IsLibraryName(stem)) names.push_back(stem);
  }
  return names;
} catch (const std::runtime_error& failure) {
  throw StorageFailure("list", path_, failure);
}

bool DataDirectory::Holds(const std::string& name) const {
  std::error_code ignored;
  return std::filesystem::symlink_status(FileOf(name), ignored).type() != std::filesystem::file_type::not_found;
}

Snapshot DataDirectory::Load(const std::string& name) const try {
  KeepToOwner(FileOf(name));
  KeepToOwner(LogOf(FileOf(name)));
  return LibraryFile(FileOf(name), Database::Mode::kRead).Load();
} catch (const std::runtime_error& failure) {
  const std::string cause = StorageFailure("load", FileOf(name), failure).what();
  if (const auto* error = dynamic_cast<const Error*>(&failure); error != nullptr && error->Kind() == ErrorKind::kBusy) {
    throw Error(ErrorKind::kBusy, cause + ". It will be loaded as soon as that program closes it");
  }
  throw Error(ErrorKind::kStorage,
              cause + ". The file is left untouched; to use the name again, move it out of the data directory");
}

void DataDirectory::Create(const std::string& name, const Snapshot& library) {
  const std::filesystem::path transit = path_ / kTransitName;
  const std::filesystem::path transit_log = LogOf(transit);
  try {
    if (Holds(name)) throw Error(ErrorKind::kStorage, "it has appeared since the start; restart to load it");
    RemoveFiles(transit, transit_log);
    const Descriptor file(transit, O_RDONLY | O_CREAT | O_EXCL);  // SQLite gives the log the same private mode
    LibraryFile::Write(transit, library);
    file.Sync();
    // SQLite would replay the log of an earlier library of this name into the new file.
    if (std::filesystem::remove(LogOf(FileOf(name)))) descriptor_.Sync();
    Rename(transit, FileOf(name));
  } catch (const std::runtime_error& failure) {
    RemoveFiles(transit, transit_log);
    throw StorageFailure("create", FileOf(name), failure);
  } catch (const std::bad_alloc&) {
    RemoveFiles(transit, transit_log);
    throw;
  }
}

void DataDirectory::Save(const std::string& name, const Snapshot& stored, const Snapshot& library,
                         const Edits& edits) try {
  // SQLite would go on writing to a file that has been deleted under it.
  if (!Holds(name)) throw Error(ErrorKind::kStorage, "it has been moved or deleted");
  Open(name).Save(stored, library, edits);
} catch (const std::runtime_error& failure) {
  throw StorageFailure("write", FileOf(name), failure);
} catch (const std::bad_alloc&) {
  Close(name);  // Even the rollback may have lacked memory, but closing needs none
  throw;
}

void DataDirectory::Remove(const std::string& name) try {
  Close(name);
  const std::filesystem::path transit = path_ / kTransitName;
  const std::filesystem::path log = LogOf(FileOf(name));
  if (Holds(name)) Rename(FileOf(name), transit);
  RemoveFiles(transit, log);
} catch (const std::runtime_error& failure) {
  throw StorageFailure("remove", FileOf(name), failure);
}

LibraryFile& DataDirectory::Open(const std::string& name) {
  const auto found = std::ranges::find(open_, name, &OpenFile::name);
  if (found != open_.end()) {
    open_.splice(open_.begin(), open_, found);
  } else {
    if (open_.size() == kMaxOpenFiles) open_.pop_back();
    open_.push_front({name, LibraryFile(FileOf(name), Database::Mode::kWrite)});
  }
  return open_.front().file;
}

void DataDirectory::Close(const std::string& name) {
  open_.remove_if([&](const OpenFile& open_file) { return open_file.name == name; });
}

void DataDirectory::Rename(const std::filesystem::path& from, const std::filesystem::path& to) const {
  std::filesystem::rename(from, to);
  try {
    descriptor_.Sync();
  } catch (...) {
    std::filesystem::rename(to, from);
    throw;
  }
}

}  // namespace glyphd
