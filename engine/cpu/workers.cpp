#include "engine/cpu/workers.h"

#include <exception>

namespace glyphd {

Workers::~Workers() {
  const Lock lock(mutex_);
  stopping_ = true;
  posted_.notify_all();
}

void Workers::Run(std::size_t helpers, const std::function<void()>& task) {
  if (helpers == 0) return task();
  if (const Lock lock(mutex_); task_ == nullptr) {
    try {
      while (threads_.size() < helpers) threads_.emplace_back([this] { Help(); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do the work
    }
    task_ = &task;
    wanted_ = helpers;
  }
  posted_.notify_all();
  task();
  const Lock lock(mutex_);
  if (task_ != &task) return;
  wanted_ = 0;
  while (running_ > 0) mutex_.Wait(finished_);
  task_ = nullptr;
}

void Workers::Help() {
  for (const std::function<void()>* task = nullptr;; (*task)()) {
    const Lock lock(mutex_);
    if (task != nullptr && --running_ == 0) finished_.notify_one();
    while (wanted_ == 0 && !stopping_) mutex_.Wait(posted_);
    if (stopping_) return;
    --wanted_;
    ++running_;
    task = task_;
  }
}

}  // namespace glyphd
