#include "client/tables/tally.h"

#include <algorithm>
#include <tuple>

namespace glyphd::ctl {

void Tally::Add(const Answers& answers, const Entries& entries) {
  requests += answers.size();
  for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
    const Result best = answers.At(glyph);
    if (answers.Added(glyph)) {
      ++added;
      continue;
    }
    matched += best.Matched() ? 1 : 0;
    const std::string_view expected = answers.Expected(glyph);
    if (expected.empty()) continue;
    ++judged;
    const std::string_view found = entries.Label(best.id);
    ++(found == expected ? right : mistakes[{std::string(expected), std::string(found)}]);
  }
}

std::vector<Confusion> Tally::Confusions(std::size_t most) const {
  std::vector<Confusion> all;
  all.reserve(mistakes.size());
  for (const auto& [labels, count] : mistakes) all.push_back({labels.first, labels.second, count});
  std::ranges::sort(all, [](const Confusion& one, const Confusion& other) {
    return std::tie(other.count, one.expected, one.found) < std::tie(one.count, other.expected, other.found);
  });
  all.resize(std::min(all.size(), most));
  return all;
}

}  // namespace glyphd::ctl
