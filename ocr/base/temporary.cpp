#include "ocr/base/temporary.h"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <utility>

namespace glyphd {
namespace {

// A signal handler can be given nothing, so the list of what it removes is global. The mutex is for changing it.
std::atomic<TemporaryPath*> newest_temporary = nullptr;
std::mutex temporaries_mutex;

void RemoveTemporary(const char* path) {
  if (unlink(path) != 0) rmdir(path);
}

}  // namespace

TemporaryPath::TemporaryPath(std::string path) : path_(std::move(path)) {
  const std::lock_guard lock(temporaries_mutex);
  older_ = newest_temporary.load();
  newest_temporary = this;
}

TemporaryPath::~TemporaryPath() {
  RemoveTemporary(path_.c_str());
  const std::lock_guard lock(temporaries_mutex);
  std::atomic<TemporaryPath*>* link = &newest_temporary;
  while (*link != this) link = &link->load()->older_;
  *link = older_.load();
}

void TemporaryPath::RemoveOnSignals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, OnSignal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

void TemporaryPath::OnSignal(int number) {
  for (const TemporaryPath* each = newest_temporary; each != nullptr; each = each->older_) {
    RemoveTemporary(each->path_.c_str());
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace glyphd
