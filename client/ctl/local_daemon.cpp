#include "client/ctl/local_daemon.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <thread>
#include <vector>

#include "client/core/address.h"
#include "glyphd/client.h"
#include "ocr/base/files.h"

namespace glyphd::ctl {
namespace {

constexpr std::chrono::milliseconds kDaemonPoll{2};
constexpr std::chrono::seconds kTimeToStop{10};
constexpr std::size_t kMostLogBytes = 1024 * 1024;

std::string MakePrivateFolder() {
  std::string path = std::filesystem::temp_directory_path() / "glyphctl-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make " + path);
  return path;
}

std::string DaemonProgram() {
  std::error_code ignored;
  const auto beside = std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("glyphd");
  return access(beside.c_str(), X_OK) == 0 ? beside.string() : "glyphd";
}

[[noreturn]] void BecomeDaemon(std::vector<std::string> words, const std::string& log_path, pid_t parent) {
  // A daemon that is killed loses nothing that it has acknowledged.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const int log = open(log_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  unsetenv("NOTIFY_SOCKET");
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  execvp(arguments[0], arguments.data());
  std::perror("cannot run glyphd, which belongs beside glyphctl or on PATH");
  _exit(1);
}

// Its socket alone says little: the daemon may yet fail to open its libraries.
bool Responds(const std::string& address) try {
  client::Client({.address = address, .connect_wait = {}}).Call(client::Ping());
  return true;
} catch (const Error& error) {
  return error.Kind() != ErrorKind::kConnection;
}

}  // namespace

LocalDaemon::LocalDaemon(const std::string& data_dir)
    : folder_(MakePrivateFolder()), socket_(folder_.Path() + "/socket"), log_(folder_.Path() + "/log") {
  client::Address::Parse(Address());
  std::vector<std::string> words{DaemonProgram(), "--port", "0", "--http-port", "0", "--unix", Address(), "--nats", ""};
  if (!data_dir.empty()) words.insert(words.end(), {"--data-dir", data_dir});

  const pid_t parent = getpid();
  process_ = fork();
  if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start glyphd");
  if (process_ == 0) BecomeDaemon(std::move(words), log_.Path(), parent);

  while (!Responds(Address())) {
    if (HasExited()) {
      std::string log = ReadWhole(log_.Path(), kMostLogBytes);
      if (log.ends_with('\n')) log.pop_back();
      throw Error(ErrorKind::kConnection, "the daemon for --local did not start:\n" + log);
    }
    std::this_thread::sleep_for(kDaemonPoll);
  }
}

LocalDaemon::~LocalDaemon() {
  kill(process_, SIGTERM);
  const auto give_up = std::chrono::steady_clock::now() + kTimeToStop;
  while (!HasExited()) {
    if (std::chrono::steady_clock::now() > give_up) kill(process_, SIGKILL);
    std::this_thread::sleep_for(kDaemonPoll);
  }
}

bool LocalDaemon::HasExited() { return waitpid(process_, nullptr, WNOHANG) != 0; }

}  // namespace glyphd::ctl
