// Files that glyphctl reads whole, and files that it writes whole or not at all.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "client/ctl/scratch_path.h"

namespace glyphd::ctl {

// Everything here throws Error with the path and the cause. The path "-" is standard input or output.
inline constexpr std::string_view kStandardStream = "-";

std::ifstream OpenInput(const std::filesystem::path& path);
std::string ReadWhole(const std::filesystem::path& path, std::size_t max_bytes);

// Writes beside `path`, and takes its place at Commit. A device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);

  std::ostream& Stream();
  // Throws if a write has failed, as on a full disk.
  void Check();
  // With `durable`, the file is on disk on return, and not only in the system's cache.
  void Commit(bool durable = false);

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;  // With links followed
  std::optional<ScratchPath> scratch_;
  std::ofstream file_;
};

}  // namespace glyphd::ctl
