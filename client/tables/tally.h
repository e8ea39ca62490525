// Counts of a job's results, and their accuracy where the input has labels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "client/tables/answers.h"
#include "client/tables/entry_cache.h"

namespace glyphd::ctl {

struct Confusion {
  std::string expected;
  std::string found;  // Empty for no match, or an unlabelled one
  std::uint64_t count;
};

struct Tally {
  void Add(const Answers& answers, const Entries& entries);
  // Commonest first.
  [[nodiscard]] std::vector<Confusion> Confusions(std::size_t most) const;

  std::uint64_t requests = 0;
  std::uint64_t matched = 0;
  std::uint64_t added = 0;   // By LEARN; these are neither matched nor judged
  std::uint64_t judged = 0;  // Glyphs with an expected label
  std::uint64_t right = 0;
  std::map<std::pair<std::string, std::string>, std::uint64_t> mistakes;
};

}  // namespace glyphd::ctl
