// The demo: prints a synthetic book, learns from a few of its pages, and reads the rest, with the real programs.
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "client/demo/press.h"
#include "client/demo/ways.h"
#include "glyphd/client.h"
#include "ocr/base/refuse.h"

namespace glyphd::demo {
namespace {

constexpr const char* kFont = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf";
constexpr int kPagesToLearn = 4;
constexpr int kPagesToRead = 26;
constexpr int kGlyphsPerPage = 3000;

std::filesystem::path ProgramFolder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

void Say(const std::string& text) {
  fmt::print("{}\n", text);
  std::fflush(stdout);
}

// Runs a program that lies beside this one, with its messages on standard output. It never outlives the demo.
pid_t Start(std::vector<std::string> words) {
  words[0] = ProgramFolder() / words[0];
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t at = 0; at < words.size(); ++at) arguments[at] = words[at].data();
  const pid_t process = fork();
  if (process < 0) RefuseInput("cannot run {}", words[0]);
  if (process > 0) return process;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  execv(arguments[0], arguments.data());
  _exit(1);
}

// Its libraries last only as long as it does.
class DemoDaemon {
 public:
  DemoDaemon() {
    if (mkdtemp(folder_.data()) == nullptr) RefuseInput("cannot write in {}", std::filesystem::current_path().string());
    process_ = Start({"glyphd", "--port", "0", "--http-port", "0", "--unix", Address(), "--data-dir", folder_,
                      "--log-level", "error"});
  }
  ~DemoDaemon() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string Address() const { return "./" + folder_ + "/socket"; }

 private:
  std::string folder_ = "daemon-XXXXXX";
  pid_t process_;
};

// Shows the command, with `shown` in place of `files`, and runs it.
void RunGlyphctl(const std::string& server, std::vector<std::string> words, const std::vector<std::string>& files = {},
                 const std::string& shown = "") {
  Say(fmt::format("\n$ glyphctl {}{}", fmt::join(words, " "), shown.empty() ? "" : " " + shown));
  words.insert(words.begin(), {"glyphctl", "--server", server});
  words.insert(words.end(), files.begin(), files.end());
  int status = 0;
  if (waitpid(Start(std::move(words)), &status, 0) < 0 || status != 0) RefuseInput("glyphctl failed");
}

std::vector<std::string> PrintPages(Press& press, const std::string& folder, int count) {
  std::filesystem::create_directories(folder);
  std::vector<std::string> pages;
  for (int page = 1; page <= count; ++page) {
    press.Print(pages.emplace_back(fmt::format("{}/{:02}.tif", folder, page)), kGlyphsPerPage);
  }
  return pages;
}

void WaitUntilReady(const std::string& server) {
  client::Client daemon({.address = server});
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(3);
  while (daemon.Call(client::Info()).at("ready") != "1") {
    if (std::chrono::steady_clock::now() > give_up) RefuseInput("the daemon did not become ready");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  const auto info = daemon.Call(client::Info());
  Say(fmt::format("A private glyphd is ready: backend {}, device {}.", info.at("backend"), info.at("device")));
}

void RunDemo(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(kFont)) RefuseInput("{} is missing: install fonts-dejavu-core", kFont);
  std::filesystem::create_directories(folder);
  std::filesystem::current_path(folder);
  unsetenv("GLYPHD_PASSWORD");
  const DemoDaemon daemon;
  const std::string server = daemon.Address();

  Say(fmt::format("Printing {} synthetic pages of {} glyphs, blurred, noisy, askew and specked, each with its text.",
                  kPagesToLearn + kPagesToRead, kGlyphsPerPage));
  Press press(kFont);
  const std::vector<std::string> learn = PrintPages(press, "learn", kPagesToLearn);
  const std::vector<std::string> scans = PrintPages(press, "scans", kPagesToRead);
  WaitUntilReady(server);

  RunGlyphctl(server, {"import", "book"}, learn, "learn/*.tif");
  RunGlyphctl(server, {"submit", "book", "--output", "book.txt", "--output", "report.html"}, scans, "scans/*.tif");
  Say("\nThe same pages as a record for each glyph, to time the matching alone:");
  RunGlyphctl(server, {"encode", "--output", "requests.npy"}, scans, "scans/*.tif");
  Say("\n" + CompareWays(server, "book", "requests.npy"));
  Say(
      fmt::format("These pages are synthetic; docs/reading.md has figures for real books.\n"
                  "The book's text is in {}. Open report.html, beside it, in a browser.",
                  std::filesystem::absolute("book.txt").string()));
}

}  // namespace
}  // namespace glyphd::demo

int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("usage: glyphd_demo [FOLDER]\nWrites pages, their text and a report into FOLDER (default build/demo).\n",
               stderr);
    return argc == 2 && std::string_view(argv[1]) == "--help" ? 0 : 2;
  }
  glyphd::demo::RunDemo(argc == 2 ? argv[1] : glyphd::demo::ProgramFolder().parent_path() / "demo");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "glyphd_demo: %s\n", error.what());
  return 1;
}
