#include "ocr/base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <iostream>
#include <random>
#include <system_error>

#include "glyphd/error.h"

namespace glyphd {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FailOnFile(std::string_view verb, const fs::path& path, int cause = errno) {
  throw Error(ErrorKind::kStorage,
              fmt::format("cannot {} {}: {}", verb, path.string(), std::generic_category().message(cause)));
}

void SyncToDisk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int cause = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  if (cause != 0) FailOnFile("write", path, cause);
}

}  // namespace

std::ifstream OpenInput(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) FailOnFile("read", path, EISDIR);
  std::ifstream file(path == kStandardStream ? "/dev/stdin" : path, std::ios::binary);
  if (!file) FailOnFile("read", path);
  return file;
}

std::string ReadWhole(const fs::path& path, std::size_t max_bytes) {
  std::ifstream file = OpenInput(path);
  const auto check = [&](std::uintmax_t size) {
    if (size <= max_bytes) return;
    throw Error(ErrorKind::kLimit, fmt::format("{} is longer than the limit of {} bytes", path.string(), max_bytes));
  };
  std::string text;
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
    check(fs::file_size(path));
    text.reserve(fs::file_size(path));
  }
  for (std::array<char, 16 * 1024> block; file.read(block.data(), block.size()).gcount() > 0;) {
    check(text.append(block.data(), file.gcount()).size());
  }
  if (file.bad()) FailOnFile("read", path);
  return text;
}

bool NamesAFolder(const fs::path& path) {
  std::error_code ignored;
  return path.native().ends_with('/') || (path != kStandardStream && fs::is_directory(path, ignored));
}

OutputFile::OutputFile(fs::path path, bool inherit_mode) : path_(std::move(path)) {
  if (path_ == kStandardStream) return;
  std::error_code error;
  const fs::file_status before = fs::status(path_, error);
  if (!fs::exists(before) || fs::is_regular_file(before)) {
    target_ = fs::weakly_canonical(fs::absolute(path_), error);
    if (error) FailOnFile("write", path_, error.value());
    temporary_.emplace(target_.parent_path() / fmt::format(".glyphd-{}-{:08x}", getpid(), std::random_device()()));
  }
  file_.open(temporary_ ? temporary_->Path() : path_.string(), std::ios::binary);
  Check();
  if (inherit_mode && fs::is_regular_file(before)) fs::permissions(temporary_->Path(), before.permissions(), error);
}

std::ostream& OutputFile::Stream() { return path_ == kStandardStream ? std::cout : file_; }

void OutputFile::Check() {
  if (!Stream()) FailOnFile("write", path_ == kStandardStream ? "standard output" : path_);
}

void OutputFile::Commit(bool durable) {
  Stream().flush();
  if (file_.is_open()) file_.close();
  Check();
  if (!temporary_) return;
  if (durable) SyncToDisk(temporary_->Path());
  if (std::rename(temporary_->Path().c_str(), target_.c_str()) != 0) FailOnFile("write", path_);
  if (durable) SyncToDisk(target_.parent_path());
}

}  // namespace glyphd
