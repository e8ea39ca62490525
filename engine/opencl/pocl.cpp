#include "engine/opencl/pocl.h"

#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "engine/model/cores.h"

namespace glyphd {
namespace {

std::filesystem::path PoclCacheFolder() {
  if (const char* folder = std::getenv("POCL_CACHE_DIR")) return folder;
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && *caches != '\0') return std::filesystem::path(caches) / "pocl/kcache";
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::filesystem::path(home) / ".cache/pocl/kcache" : "/tmp/pocl/kcache";
}

// Empty if there is nothing wrong.
std::string CacheFolderFault(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return "cannot be created (" + error.message() + ")";
  if (access(folder.c_str(), W_OK | X_OK) != 0) return "is not writable";
  struct statvfs mount{};
  if (statvfs(folder.c_str(), &mount) != 0) return {};
  if ((mount.f_flag & ST_NOEXEC) != 0) return "is mounted noexec";
  // A build writes a few megabytes in a few dozen files. A file system that counts no blocks or files has no limit.
  constexpr std::uint64_t kLeastBytes = 16 << 20;
  constexpr std::uint64_t kLeastFiles = 128;
  if (mount.f_blocks > 0 && mount.f_bavail * mount.f_frsize < kLeastBytes) return "has less than 16 MiB free";
  if (mount.f_files > 0 && mount.f_favail < kLeastFiles) return "has room for too few files";
  return {};
}

bool HasMemoryToBuild() {
  constexpr std::size_t kLeastBytes = 128 << 20;
  void* memory = mmap(nullptr, kLeastBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED && munmap(memory, kLeastBytes) == 0;
}

}  // namespace

void PreparePoclEnvironment() {
  static std::once_flag once;
  std::call_once(once, [] {
    setenv("POCL_SIGFPE_HANDLER", "0", 0);
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);  // Or the first launch would generate the code again
    // The limit on its threads has one name up to PoCL 3, and another since. Either works with both. Left alone, it
    // starts one for each of the machine's cores.
    if (const char* limit = std::getenv("POCL_CPU_MAX_CU_COUNT")) setenv("POCL_MAX_PTHREAD_COUNT", limit, 0);
    if (UsableCores() < static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN))) {
      setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(UsableCores()).c_str(), 0);
    }
    // Threads that are free to move often wake on one core, which halves the speed of a launch of a few milliseconds.
    // PoCL pins its n-th thread to the n-th core, so that suits only a process that has them all.
    if (std::getenv("POCL_MAX_PTHREAD_COUNT") == nullptr) setenv("POCL_AFFINITY", "1", 0);
    if (const std::string fault = PoclBuildFault(); !fault.empty()) spdlog::warn(fault);
  });
}

std::string PoclBuildFault() {
  if (!HasMemoryToBuild()) return "PoCL cannot build kernels: less than 128 MiB of memory is left";
  const std::filesystem::path folder = PoclCacheFolder();
  const std::string fault = CacheFolderFault(folder);
  if (fault.empty()) return {};
  return fmt::format("PoCL cannot run kernels: its cache folder {} {}. Set POCL_CACHE_DIR to another folder",
                     folder.string(), fault);
}

}  // namespace glyphd
