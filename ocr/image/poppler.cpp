#include "ocr/image/poppler.h"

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
#include "ocr/base/text.h"

namespace glyphd::reader {
namespace {

constexpr rlim_t kMostPopplerSeconds = 120;
constexpr rlim_t kPopplerBytes = 1 << 30;
constexpr rlim_t kPopplerBytesAPixel = 24;  // JPEG 2000 takes the most

// A file that is only in memory, so that no way of ending leaves a page behind.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = "") : file_(fdopen(memfd_create("glyphd", MFD_CLOEXEC), "w+"), Close) {
    if (!file_ || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      RefuseInput("cannot pass the page to Poppler: {}", std::generic_category().message(errno));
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

// Its lines read "Syntax Error (offset): cause", "Syntax Warning: cause" and so on. Spare bytes and a font that has to
// be replaced cost nothing that a viewer shows.
void SortErrors(std::string_view log, PopplerOutput& output) {
  for (const std::string_view line : TextLines(log)) {
    const auto has = [&](std::initializer_list<std::string_view> parts) {
      return std::ranges::any_of(parts, [&](std::string_view part) { return line.find(part) != line.npos; });
    };
    const std::size_t colon = line.find(": ");
    if (colon == line.npos || line.find("Error") > colon || has({"extraneous", "font", "Font"})) continue;
    std::string& kind =
        has({"flate", "CCITT", "JBIG2", "LZW", "JPX", "DCT", "mage"}) ? output.image_loss : output.other_loss;
    if (kind.empty()) kind = line.substr(colon + 2, 200);
  }
}

}  // namespace

PopplerOutput RunPoppler(std::vector<std::string> command, std::string_view pdf, std::uint64_t pixels) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  const MemoryFile input(pdf);
  const MemoryFile results;
  const MemoryFile log;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.Descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, results.Descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.Descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int cause = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (cause != 0) {
    RefuseInput("reading a PDF needs the program {} ({}): install the package poppler-utils", command[0],
                std::generic_category().message(cause));
  }
  const rlim_t memory = kPopplerBytes + kPopplerBytesAPixel * pixels + pdf.size();
  for (const auto& [resource, most] : {std::pair(RLIMIT_CPU, kMostPopplerSeconds),
                                       {RLIMIT_AS, memory},
                                       {RLIMIT_FSIZE, memory / 8},
                                       {RLIMIT_CORE, 0}}) {
    const rlimit limit{most, most};
    prlimit(child, resource, &limit, nullptr);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  const std::string errors = log.Bytes();
  if (WIFSIGNALED(status) || errors.find("Out of memory") != std::string::npos) {
    RefuseInput("{} did not finish the page, within its limits of {} s and {} MiB", command[0], kMostPopplerSeconds,
                memory >> 20);
  }
  PopplerOutput output{results.Bytes()};
  SortErrors(errors, output);
  if (status != 0) RefuseInput("{} failed with status {}: {}", command[0], WEXITSTATUS(status), output.other_loss);
  return output;
}

}  // namespace glyphd::reader
