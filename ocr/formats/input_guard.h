// Keeps outputs from destroying inputs, or the boxes and transcriptions that are read with them.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>

namespace glyphd::reader {

class InputGuard {
 public:
  InputGuard(std::span<const std::filesystem::path> inputs, bool use_boxes, std::filesystem::path texts);

  // Throws UsageError. The time it takes does not grow with the number of inputs.
  void Check(const std::filesystem::path& output) const;

 private:
  std::set<std::filesystem::path> inputs_;  // With links followed
  std::multimap<std::string, std::filesystem::path> by_stem_;
  bool use_boxes_;
  std::filesystem::path texts_;
};

}  // namespace glyphd::reader
