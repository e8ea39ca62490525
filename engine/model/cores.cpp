#include "engine/model/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace glyphd {
namespace {

// Version 2 of cgroups has both numbers in one file, and version 1 a file for each. No quota is "max", or -1.
std::optional<std::size_t> QuotaIn(const std::filesystem::path& folder) {
  long quota = 0;
  long period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional((quota + period - 1) / period) : std::nullopt;
}

}  // namespace

std::optional<std::size_t> CoresByQuota(const std::filesystem::path& root) {
  std::optional<std::size_t> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    // A container may see its own group as the root, under the name that the host gives it.
    for (std::filesystem::path group = path;; group = group.parent_path()) {
      const auto quota = QuotaIn(root / "sys/fs/cgroup" / controllers / group.relative_path());
      if (quota) least = std::min(*quota, least.value_or(*quota));
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

std::size_t UsableCores() {
  static const std::size_t kCores = [] {
    cpu_set_t mask;
    const std::size_t cores = sched_getaffinity(getpid(), sizeof mask, &mask) == 0
                                  ? CPU_COUNT(&mask)
                                  : std::max(std::thread::hardware_concurrency(), 1U);
    return std::min(cores, CoresByQuota("/").value_or(cores));
  }();
  return kCores;
}

}  // namespace glyphd
