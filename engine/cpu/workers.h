// Threads that help another with one task at a time.
#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "engine/model/mutex.h"

namespace glyphd {

// Safe from any thread. A thread starts when it is first wanted.
class Workers {
 public:
  Workers() = default;
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Calls `task` here, and on up to `helpers` other threads unless they have another's task; then waits for those
  // calls. So any one call must be able to do all the work, and a late one finds none left. `task` does not throw.
  void Run(std::size_t helpers, const std::function<void()>& task);

 private:
  void Help();

  Mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const std::function<void()>* task_ GUARDED_BY(mutex_) = nullptr;
  std::size_t wanted_ GUARDED_BY(mutex_) = 0;
  std::size_t running_ GUARDED_BY(mutex_) = 0;
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;  // Grows under the lock
};

}  // namespace glyphd
