#include "engine/scoring/reference.h"

#include <algorithm>
#include <set>

namespace glyphd {
namespace {

// Calls found(index, score) for each match of one request, in order of id.
template <typename Found>
void ForEachMatch(const Scan& scan, std::size_t position, Found found) {
  const Record request = scan.requests[position];
  const Segment& segment = scan.segment;
  const auto consider = [&](std::uint32_t index) {
    const Record& candidate = segment.records[index];
    if (segment.ids[index] >= request.limit || (candidate.classes & request.classes) == 0) return;
    if (scan.eligible != nullptr && !scan.eligible->Test(index)) return;
    const std::uint32_t score = Score(scan.model.tables, request, candidate);
    if (score < request.bound) found(index, static_cast<std::uint16_t>(score));
  };
  if (scan.shortlists == nullptr) {
    for (std::uint32_t index = 0; index < segment.Size(); ++index) consider(index);
    return;
  }
  const auto listed = scan.shortlists->For(position);
  for (const std::uint32_t id : std::set(listed.begin(), listed.end())) {
    if (const auto index = segment.IndexOf(id)) consider(*index);
  }
}

class ReferenceBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view Name() const override { return "reference"; }
  [[nodiscard]] std::string Variant(const Model& /*model*/) const override { return "reference"; }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    const std::uint32_t k = ranking.k;
    const Column* const groups = ranking.groups;
    work.backend = Name();
    work.pairs += scan.Pairs();
    std::vector<std::pair<std::uint16_t, std::uint32_t>> matches;
    for (std::size_t position = 0; position < scan.requests.size(); ++position) {
      const auto row = results.subspan(position * k, k);
      std::ranges::fill(row, Result{kNoMatch, scan.requests[position].bound});
      if (k == 1) {
        ForEachMatch(scan, position, [&](std::uint32_t index, std::uint16_t score) {
          if (score < row[0].score) row[0] = {scan.segment.ids[index], score};
        });
        continue;
      }
      matches.clear();
      ForEachMatch(scan, position,
                   [&](std::uint32_t index, std::uint16_t score) { matches.emplace_back(score, index); });
      std::ranges::sort(matches);
      std::set<std::uint32_t> taken;
      for (const auto& [score, index] : matches) {
        if (taken.size() == k) break;
        if (taken.insert(groups != nullptr ? groups->words[index] : index).second) {
          row[taken.size() - 1] = {scan.segment.ids[index], score};
        }
      }
    }
    ApplyMargin(scan.requests, ranking, results);
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    work.backend = Name();
    work.pairs += scan.Pairs();
    for (std::uint32_t position = 0; position < scan.requests.size() && matches.size() <= max_matches; ++position) {
      ForEachMatch(scan, position, [&](std::uint32_t index, std::uint16_t score) {
        matches.push_back({position, scan.segment.ids[index], score});
      });
    }
    return matches.size() <= max_matches;
  }
};

}  // namespace

std::unique_ptr<Backend> MakeReferenceBackend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace glyphd
