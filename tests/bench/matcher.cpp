// The C++ Matcher as C functions, which time themselves so that Python's share is left out.
#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include "glyphd/matcher.h"

namespace glyphd {
extern "C" {

Matcher* OpenMatcher(const char* toml, const char* backend, const Record* library, std::size_t size) {
  auto matcher = std::make_unique<Matcher>(MatcherOptions{.model = toml, .backend = backend});
  matcher->Add({library, size});
  return matcher.release();
}

// Scores or learns the requests, `each` in a call, on so many threads. Returns the seconds that it took.
double CallMatcher(Matcher* matcher, bool learn, std::size_t each, std::size_t threads, const Record* requests,
                   std::size_t count, Result* results) {
  const auto call = [&](std::size_t first) {
    for (first *= each; first < count; first += each * threads) {
      const std::span some(requests + first, std::min(each, count - first));
      std::ranges::copy(learn ? matcher->Learn(some) : matcher->Score(some), results + first);
    }
  };
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> others;
  while (others.size() + 1 < threads) others.emplace_back(call, others.size() + 1);
  call(0);
  others.clear();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void CloseMatcher(Matcher* matcher) { delete matcher; }

}  // extern "C"
}  // namespace glyphd
