// The C++ Matcher as C functions, which time themselves so that Python's share is left out.
#include <algorithm>
#include <chrono>
#include <memory>
#include <vector>

#include "glyphd/matcher.h"

namespace glyphd {
extern "C" {

Matcher* OpenMatcher(const char* toml, const Record* library, std::size_t size) {
  auto matcher = std::make_unique<Matcher>(MatcherOptions{.model = toml, .backend = "opencl"});
  matcher->Add({library, size});
  return matcher.release();
}

// Returns the seconds that it took.
double MatcherScore(const Matcher* matcher, const Record* requests, std::size_t count, Result* results) {
  const auto start = std::chrono::steady_clock::now();
  const std::vector<Result> found = matcher->Score({requests, count});
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::ranges::copy(found, results);
  return taken.count();
}

void CloseMatcher(Matcher* matcher) { delete matcher; }

}  // extern "C"
}  // namespace glyphd
