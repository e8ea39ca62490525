// The latest slow commands.
#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <vector>

#include "engine/model/mutex.h"
#include "server/observe/usage.h"

namespace glyphd {

// Safe from any thread.
class SlowLog {
 public:
  static constexpr std::size_t kLength = 128;

  struct Entry {
    std::uint64_t id = 0;
    std::chrono::system_clock::time_point start;
    std::chrono::nanoseconds elapsed{};
    std::vector<std::string> words;  // The command's name, its library and its size; none of its other arguments
    Caller client;
  };

  void Add(Entry entry) {
    const Lock lock(mutex_);
    entry.id = next_id_++;
    entries_.push_front(std::move(entry));
    if (entries_.size() > kLength) entries_.pop_back();
  }
  // The newest first.
  [[nodiscard]] std::vector<Entry> Latest(std::size_t most = kLength) const {
    const Lock lock(mutex_);
    return {entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(std::min(most, entries_.size()))};
  }
  void Reset() {
    const Lock lock(mutex_);
    entries_.clear();
  }

 private:
  mutable Mutex mutex_;
  std::deque<Entry> entries_ GUARDED_BY(mutex_);
  std::uint64_t next_id_ GUARDED_BY(mutex_) = 0;
};

}  // namespace glyphd
