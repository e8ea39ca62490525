// Spreads work over the cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace glyphd {

// Runs tasks side by side, and hands over what they give in order, on the caller's thread. Only a few are ever waiting,
// so memory does not grow with their number. What a task throws comes out of Add or Finish, in its turn.
template <class Value>
class InOrder {
 public:
  // With 0 `threads`, there is one for each core.
  InOrder(unsigned threads, std::function<void(Value)> take)
      : threads_(std::clamp(threads > 0 ? threads : std::thread::hardware_concurrency(), 1U, 256U)),
        take_(std::move(take)) {}

  // Waits for the tasks that have started, and drops the others.
  ~InOrder() {
    const std::lock_guard lock(mutex_);
    queue_.clear();
  }

  [[nodiscard]] std::size_t Threads() const { return threads_; }

  void Add(std::function<Value()> task) {
    {
      const std::lock_guard lock(mutex_);
      pending_.push_back(queue_.emplace_back(std::move(task)).get_future());
    }
    wake_.notify_one();
    try {
      if (workers_.size() < threads_) workers_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
    } catch (const std::system_error&) {
      if (workers_.empty()) throw;  // Otherwise those that started do the work
    }
    Settle(2 * threads_ + 1);
  }

  void Finish() { Settle(0); }

 private:
  void Settle(std::size_t left) {
    for (; pending_.size() > left; pending_.pop_front()) take_(pending_.front().get());
  }

  void Work(const std::stop_token& stop) {
    for (std::unique_lock lock(mutex_); wake_.wait(lock, stop, [this] { return !queue_.empty(); }); lock.lock()) {
      std::packaged_task<Value()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::size_t threads_;
  std::function<void(Value)> take_;
  std::deque<std::future<Value>> pending_;
  std::mutex mutex_;  // Guards the queue
  std::condition_variable_any wake_;
  std::deque<std::packaged_task<Value()>> queue_;
  std::vector<std::jthread> workers_;  // Last, so that they end before the rest does
};

// Calls work(0) up to work(count - 1), in any order. Passes on what it throws.
template <class Work>
void ForEachIndex(std::size_t count, unsigned threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t at = next++; at < count; at = next++) work(at);
    return true;
  };
  InOrder<bool> others(threads, [](bool /*done*/) {});
  for (std::size_t started = 1; started < std::min(count, others.Threads()); ++started) others.Add(take_turns);
  take_turns();
  others.Finish();
}

}  // namespace glyphd
