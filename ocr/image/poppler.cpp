#include "ocr/image/poppler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>

#include "ocr/base/refuse.h"

namespace glyphd::reader {
namespace {

constexpr rlim_t kMostPopplerSeconds = 120;

// Its lines read "Syntax Error (offset): cause", "Syntax Warning: cause" and so on.
std::string FirstPopplerError(const std::filesystem::path& log) {
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(": ");
    if (colon != std::string::npos && line.find("Error") < colon && !line.starts_with("Fontconfig")) {
      return line.substr(colon + 2, 200);
    }
  }
  return "";
}

}  // namespace

TemporaryFolder MakeTemporaryFolder() {
  std::error_code error;
  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path(error) / "glyphd-page-XXXXXX");
  if (error || mkdtemp(name.data()) == nullptr) {
    RefuseInput("cannot make a temporary folder: {}; set TMPDIR",
                error ? error.message() : std::generic_category().message(errno));
  }
  return {new std::filesystem::path(name), [](const std::filesystem::path* folder) {
            std::error_code ignored;
            std::filesystem::remove_all(*folder, ignored);
            delete folder;
          }};
}

std::string RunPoppler(std::vector<std::string> command, const std::filesystem::path& folder) {
  const std::filesystem::path log = folder / "log";
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int cause = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (cause != 0) {
    RefuseInput("reading a PDF needs the program {} ({}): install the package poppler-utils", command[0],
                std::generic_category().message(cause));
  }
  const rlimit seconds{kMostPopplerSeconds, kMostPopplerSeconds};
  prlimit(child, RLIMIT_CPU, &seconds, nullptr);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) {
    RefuseInput("{} was ended by signal {}; it may take {} s for a page", command[0], WTERMSIG(status),
                kMostPopplerSeconds);
  }
  std::string error = FirstPopplerError(log);
  if (status != 0) RefuseInput("{} failed with status {}: {}", command[0], WEXITSTATUS(status), error);
  return error;
}

}  // namespace glyphd::reader
