// Spreads a loop over the cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace glyphd::reader {

// Calls work(0) up to work(count - 1), on `threads` threads or with 0, one for each core. Passes on what it throws.
template <class Work>
void ForEachIndex(std::size_t count, unsigned threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t at = next++; at < count; at = next++) work(at);
  };
  const std::size_t wanted = std::min<std::size_t>(count, threads > 0 ? threads : std::thread::hardware_concurrency());
  std::vector<std::future<void>> others;
  while (others.size() + 1 < wanted) others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

}  // namespace glyphd::reader
