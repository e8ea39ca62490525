// How many threads can run at once.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace glyphd {

// The cores in the process's affinity mask when this is first called, or fewer where a cgroup's quota allows no more.
std::size_t UsableCores();

// The least quota of the process's cgroup and those above it, in whole cores rounded up. `root` holds proc and sys.
std::optional<std::size_t> CoresByQuota(const std::filesystem::path& root);

}  // namespace glyphd
