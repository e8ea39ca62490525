// Made-up text for the demo's pages.
#pragma once

#include <random>
#include <string>
#include <string_view>

namespace glyphd::demo {

// All that Prose writes, as --characters takes it.
inline constexpr std::string_view kProseCharacters = "a-zA-Z0-9.,;:!?()'-";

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
