// A file's bytes, of which only those that are used are read. They can be changed, and the file is not.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>

#include "ocr/base/refuse.h"

namespace glyphd::reader {

class MappedFile {
 public:
  // Throws Error (kInvalid) with the system's reason.
  explicit MappedFile(const std::filesystem::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const auto size = static_cast<std::size_t>(file < 0 ? 0 : lseek(file, 0, SEEK_END));
    void* start =
        file < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    const int cause = errno;
    if (file >= 0) close(file);
    if (start == MAP_FAILED) RefuseInput("cannot be read: {}", std::generic_category().message(cause));
    bytes_ = {static_cast<char*>(start), size};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(bytes_.data(), bytes_.size()); }

  [[nodiscard]] std::span<char> Bytes() const { return bytes_; }
  [[nodiscard]] std::string_view View() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::span<char> bytes_;
};

}  // namespace glyphd::reader
