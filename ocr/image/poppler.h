// Poppler's programs. It is under the GPL, so it is run and not linked.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace glyphd::reader {

// A new, private folder, which goes with all that is in it when the last copy does.
using TemporaryFolder = std::shared_ptr<const std::filesystem::path>;
TemporaryFolder MakeTemporaryFolder();

// Runs `command` without a shell. Returns the first error that it printed, if any; that goes through a file in
// `folder`. Throws Error (kInvalid) if the program is missing or fails.
std::string RunPoppler(std::vector<std::string> command, const std::filesystem::path& folder);

}  // namespace glyphd::reader
