// A mutex and its lock, marked so that Clang checks that guarded members are used only with the lock held.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#ifdef __clang__
#define THREAD_SAFETY(attribute) __attribute__((attribute))
#else
#define THREAD_SAFETY(attribute)
#endif
#define GUARDED_BY(mutex) THREAD_SAFETY(guarded_by(mutex))
#define REQUIRES(mutex) THREAD_SAFETY(requires_capability(mutex))

namespace glyphd {

class THREAD_SAFETY(capability("mutex")) Mutex {
 public:
  // Lets go of the mutex until `changed` is notified or the time comes. It may return for no reason, so call it in a
  // loop that tests the condition.
  void Wait(std::condition_variable& changed,
            std::chrono::steady_clock::time_point until = std::chrono::steady_clock::time_point::max()) REQUIRES(this) {
    std::unique_lock held(mutex_, std::adopt_lock);
    changed.wait_until(held, until);
    held.release();
  }

 private:
  friend class Lock;

  std::mutex mutex_;
};

class THREAD_SAFETY(scoped_lockable) Lock {
 public:
  explicit Lock(Mutex& mutex) THREAD_SAFETY(acquire_capability(mutex)) : held_(mutex.mutex_) {}
  ~Lock() THREAD_SAFETY(release_capability()) {}  // NOLINT(modernize-use-equals-default)

 private:
  std::lock_guard<std::mutex> held_;
};

}  // namespace glyphd
