// Made-up text for the demo's pages.
#pragma once

#include <random>
#include <string>

namespace glyphd::demo {

// Common words in no order, with capitals, numbers and punctuation. The same on every run.
class Prose {
 public:
  std::string NextWord();

 private:
  bool OneIn(unsigned count) { return random_() % count == 0; }

  std::mt19937 random_;
  bool starts_sentence_ = true;
};

}  // namespace glyphd::demo
