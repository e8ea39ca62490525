#include "ocr/base/program.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include "ocr/base/refuse.h"

namespace glyphd {
namespace {

constexpr rlim_t kMostSeconds = 120;

// A file that is only in memory, so that no way of ending leaves a page behind.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = "") : file_(fdopen(memfd_create("glyphd", MFD_CLOEXEC), "w+"), Close) {
    if (!file_ || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      RefuseInput("cannot pass the page to another program: {}", std::generic_category().message(errno));
    }
  }

  [[nodiscard]] int Descriptor() const { return fileno(file_.get()); }

  [[nodiscard]] std::string Bytes() const {
    std::string bytes(lseek(Descriptor(), 0, SEEK_END), '\0');
    bytes.resize(std::max<ssize_t>(pread(Descriptor(), bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

 private:
  static void Close(std::FILE* file) { std::fclose(file); }

  std::unique_ptr<std::FILE, void (*)(std::FILE*)> file_;
};

}  // namespace

ProgramOutput RunProgram(std::vector<std::string> command, std::string_view input, std::uint64_t most_bytes,
                         std::string_view package) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  const MemoryFile given(input);
  const MemoryFile results;
  const MemoryFile log;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, given.Descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, results.Descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.Descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int cause = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (cause != 0) {
    RefuseInput("this needs the program {} ({}): install the package {}", command[0],
                std::generic_category().message(cause), package);
  }
  const rlim_t memory = most_bytes;
  for (const auto& [resource, most] :
       {std::pair(RLIMIT_CPU, kMostSeconds), {RLIMIT_AS, memory}, {RLIMIT_FSIZE, memory / 8}, {RLIMIT_CORE, 0}}) {
    const rlimit limit{most, most};
    prlimit(child, resource, &limit, nullptr);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  const std::string errors = log.Bytes();
  if (WIFSIGNALED(status) || errors.find("Out of memory") != std::string::npos) {
    RefuseInput("{} did not finish the page, within its limits of {} s and {} MiB", command[0], kMostSeconds,
                memory >> 20);
  }
  return {results.Bytes(), errors, WEXITSTATUS(status)};
}

}  // namespace glyphd
