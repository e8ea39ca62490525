// The demo: builds a library from a font, prints synthetic pages in it, and reads them with the real programs.
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "client/ctl/local_daemon.h"
#include "client/demo/press.h"
#include "client/read/refuse.h"
#include "glyphd/client.h"

namespace glyphd::demo {
namespace {

constexpr const char* kFont = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf";
constexpr int kPages = 26;
constexpr int kGlyphsPerPage = 3000;

std::filesystem::path ProgramFolder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

void Say(const std::string& text) {
  fmt::print("{}\n", text);
  std::fflush(stdout);
}

// The daemon's libraries, which last only as long as the demo.
struct DataFolder {
  DataFolder() {
    if (mkdtemp(path.data()) == nullptr) RefuseInput("cannot write in {}", std::filesystem::current_path().string());
  }
  ~DataFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = "daemon-XXXXXX";
};

// Shows the command, with `shown` in place of `files`, and runs it. Its summary goes to standard output.
void RunGlyphctl(const std::string& server, const std::vector<std::string>& words,
                 const std::vector<std::string>& files = {}, const std::string& shown = "") {
  std::string line = "\n$ glyphctl";
  for (const std::string& word : words) line += word.find('(') == std::string::npos ? " " + word : " \"" + word + '"';
  Say(shown.empty() ? line : line + " " + shown);

  std::vector<std::string> all{ProgramFolder() / "glyphctl", "--server", server};
  all.insert(all.end(), words.begin(), words.end());
  all.insert(all.end(), files.begin(), files.end());
  std::vector<char*> arguments(all.size() + 1);
  for (std::size_t at = 0; at < all.size(); ++at) arguments[at] = all[at].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t process = 0;
  const int error = posix_spawn(&process, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) RefuseInput("cannot run {}", all[0]);
  int status = 0;
  if (waitpid(process, &status, 0) != process || status != 0) RefuseInput("glyphctl failed");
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
  std::filesystem::create_directories(folder / "pages");
  std::filesystem::current_path(folder);
  unsetenv("GLYPHD_PASSWORD");
  const DataFolder data;
  const ctl::LocalDaemon daemon(data.path);
  const std::string& server = daemon.Address();

  Say(fmt::format("Printing {} synthetic pages of {} glyphs in DejaVu Serif: blurred, noisy, askew and specked.",
                  kPages, kGlyphsPerPage));
  Press press(kFont);
  std::vector<std::string> pages;
  for (int page = 1; page <= kPages; ++page)
    press.Print(pages.emplace_back(fmt::format("pages/{:02}.tif", page)), kGlyphsPerPage);
  WaitUntilReady(server);

  RunGlyphctl(server, {"import", "serif", kFont, "--characters", std::string(kProseCharacters)});
  RunGlyphctl(server, {"submit", "serif", "--output", "report.html", "--output", "text.txt"}, pages, "pages/*.tif");
  Say("\nMost of that time went on the images. The same glyphs as records, to time the matching alone:");
  RunGlyphctl(server, {"encode", "--output", "requests.npy"}, pages, "pages/*.tif");
  RunGlyphctl(server, {"submit", "serif", "requests.npy", "--ignore-labels", "--output", "results.npy"});
  Say(fmt::format(
      "\nThe pages are synthetic, and cut at their true boxes; docs/encoder.md has figures for real scans.\n"
      "Open {} in a browser.",
      std::filesystem::absolute("report.html").string()));
}

}  // namespace
}  // namespace glyphd::demo

int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("usage: glyphd_demo [FOLDER]\nWrites pages and a report into FOLDER (default build/demo).\n", stderr);
    return argc == 2 && std::string_view(argv[1]) == "--help" ? 0 : 2;
  }
  glyphd::demo::RunDemo(argc == 2 ? argv[1] : glyphd::demo::ProgramFolder().parent_path() / "demo");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "glyphd_demo: %s\n", error.what());
  return 1;
}
