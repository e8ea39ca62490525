#include "client/ctl/scratch_path.h"

#include <unistd.h>

#include <csignal>
#include <utility>

namespace glyphd::ctl {
namespace {

// A signal handler can be given nothing, so the list of what it removes is global.
std::atomic<ScratchPath*> newest_scratch_path = nullptr;

void RemoveScratch(const char* path) {
  if (unlink(path) != 0) rmdir(path);
}

}  // namespace

ScratchPath::ScratchPath(std::string path) : path_(std::move(path)), older_(newest_scratch_path.load()) {
  newest_scratch_path = this;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, OnSignal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

ScratchPath::~ScratchPath() {
  RemoveScratch(path_.c_str());
  std::atomic<ScratchPath*>* link = &newest_scratch_path;
  while (*link != this) link = &link->load()->older_;
  *link = older_.load();
}

void ScratchPath::OnSignal(int number) {
  for (const ScratchPath* each = newest_scratch_path; each != nullptr; each = each->older_) {
    RemoveScratch(each->path_.c_str());
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace glyphd::ctl
