// Files that are read whole, and files that are written whole or not at all.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "ocr/base/temporary.h"

namespace glyphd {

// Everything here throws Error with the path and the cause. The path "-" is standard input or output.
inline constexpr std::string_view kStandardStream = "-";

std::ifstream OpenInput(const std::filesystem::path& path);
std::string ReadWhole(const std::filesystem::path& path, std::size_t max_bytes);

// It is one, or its name ends in a slash.
bool NamesAFolder(const std::filesystem::path& path);

// Writes beside `path`, and takes its place at Commit. A device or a pipe is written directly.
class OutputFile {
 public:
  // With `inherit_mode`, it gets the permissions of a file that it replaces; otherwise those of the umask.
  explicit OutputFile(std::filesystem::path path, bool inherit_mode = true);

  std::ostream& Stream();
  // Throws if a write has failed, as on a full disk.
  void Check();
  // With `durable`, the file is on disk on return, and not only in the system's cache.
  void Commit(bool durable = false);

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;  // With links followed
  std::optional<TemporaryPath> temporary_;
  std::ofstream file_;
};

}  // namespace glyphd
