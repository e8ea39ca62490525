// Counts the calls by which a process changes files, and makes one of them go wrong. WRITE_FAULT is one of:
//   kill N   the Nth call kills the process, after half of its bytes if it is a write
//   fail N   the Nth call fails
//   nosync   every sync fails
#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

enum class Fault { kNone, kKill, kFail };

Fault NextFault(bool sync) {
  static std::atomic<long> calls = 0;
  const char* setting = std::getenv("WRITE_FAULT");
  const std::string_view plan = setting == nullptr ? "nosync" : setting;
  if (plan == "nosync") return sync ? Fault::kFail : Fault::kNone;
  if (++calls != std::strtol(setting + plan.find(' '), nullptr, 10)) return Fault::kNone;
  return plan.starts_with("kill") ? Fault::kKill : Fault::kFail;
}

template <typename Value, typename... Arguments>
Value Real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Value (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

template <typename Value, typename... Arguments>
Value Suffer(Fault fault, const char* name, Arguments... arguments) {
  if (fault == Fault::kNone) return Real<Value>(name, arguments...);
  if (fault == Fault::kKill) std::raise(SIGKILL);
  errno = EIO;
  return -1;
}

}  // namespace

// Each takes the C library's name by an assembler label, as its declarations there differ between versions.
ssize_t FaultyWrite(int file, const void* bytes, std::size_t size, off_t offset) __asm__("pwrite64");
int FaultySync(int file) __asm__("fsync");
int FaultyDataSync(int file) __asm__("fdatasync");
int FaultyTruncate(int file, off_t size) __asm__("ftruncate64");
int FaultyRename(const char* from, const char* to) __asm__("rename");

ssize_t FaultyWrite(int file, const void* bytes, std::size_t size, off_t offset) {
  const Fault fault = NextFault(false);
  if (fault != Fault::kNone) Real<ssize_t>("pwrite64", file, bytes, size / 2, offset);
  return Suffer<ssize_t>(fault, "pwrite64", file, bytes, size, offset);
}

int FaultySync(int file) { return Suffer<int>(NextFault(true), "fsync", file); }
int FaultyDataSync(int file) { return Suffer<int>(NextFault(true), "fdatasync", file); }
int FaultyTruncate(int file, off_t size) { return Suffer<int>(NextFault(false), "ftruncate64", file, size); }
int FaultyRename(const char* from, const char* to) { return Suffer<int>(NextFault(false), "rename", from, to); }
