#include "engine/scoring/audit.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "engine/scoring/reference.h"
#include "engine/scoring/samples.h"

namespace glyphd {
namespace {

void SortDistinctMatches(std::vector<Match>& matches) {
  std::ranges::sort(matches, {}, [](const Match& match) { return std::tuple(match.request, match.id, match.score); });
  matches.erase(std::unique(matches.begin(), matches.end()), matches.end());
}

// SCORE, TOP and WITHIN. `requests` are the scan's own.
bool AnswersEachQuestionRight(Scorer& kernel, const Scan& scan, std::span<Record> requests, const Column& groups) {
  for (const Ranking& ranking : {Ranking{}, Ranking{40}, Ranking{4, &groups, 2000}, Ranking{2, &groups}}) {
    if (!AnswersRight(kernel, scan, &ranking)) return false;
  }
  Work work;
  std::vector<Result> results(3 * requests.size());
  kernel.Best(scan, {3}, results, work);
  for (std::size_t index = 0; index < requests.size(); ++index) requests[index].bound = results[index * 3 + 2].score;
  return AnswersRight(kernel, scan, nullptr);
}

}  // namespace

Sample::Sample(const Scan& whole, std::size_t first_request, std::size_t count)
    : first(first_request),
      shortlists(whole.shortlists != nullptr
                     ? Shortlists{whole.shortlists->ids, whole.shortlists->ranges.subspan(first, count)}
                     : Shortlists()),
      scan{whole.model, whole.segment, whole.requests.subspan(first, count), whole.eligible,
           whole.shortlists != nullptr ? &shortlists : nullptr} {}

bool Sample::Agrees(const Ranking& ranking, std::span<const Result> results) const {
  Work work;
  std::vector<Result> expected(scan.requests.size() * ranking.k);
  MakeReferenceBackend()->Best(scan, ranking, expected, work);
  return std::ranges::equal(expected, results.subspan(first * ranking.k, expected.size()));
}

bool Sample::Agrees(std::span<const Match> matches) const {
  std::vector<Match> given;
  for (Match match : matches) {
    match.request -= static_cast<std::uint32_t>(first);
    if (match.request < scan.requests.size()) given.push_back(match);
  }
  Work work;
  std::vector<Match> expected;
  MakeReferenceBackend()->Below(scan, std::numeric_limits<std::size_t>::max(), expected, work);
  SortDistinctMatches(given);
  SortDistinctMatches(expected);
  return given == expected;
}

bool Sampler::Passes(const Scan& scan, std::chrono::nanoseconds kernel_time,
                     const std::function<bool(const Sample&)>& agrees) {
  constexpr Duration kPerPair = std::chrono::nanoseconds(100);  // About what the serial loop takes
  const std::size_t requests = scan.requests.size();
  const Duration each = kPerPair * std::max<std::uint64_t>(scan.Pairs() / requests, 1);
  std::size_t count = 0;
  std::size_t last = 0;
  {
    const Lock lock(mutex_);
    // Neither is saved up past one request, or a quiet hour would be paid for by one batch.
    owed_ = std::min(owed_, 1.0) + share_ * static_cast<double>(requests);
    allowance_ = std::min(allowance_, each) + kernel_time * 10 * share_;
    count = std::min(static_cast<std::size_t>(owed_), requests);
    if (!AtAnyCost()) count = std::min(count, static_cast<std::size_t>(std::max(allowance_ / each, 0.0)));
    if (count == 0) return true;
    owed_ -= static_cast<double>(count);
    allowance_ -= each * count;
    last = random_() % (requests + count);
  }
  // Runs that would stick out at either end are moved in, so that the first and last requests get their share.
  return agrees({scan, std::clamp(last, count, requests) - count, count});
}

bool AnswersRight(Scorer& kernel, const Scan& scan, const Ranking* ranking) {
  const Sample all(scan, 0, scan.requests.size());
  Work work;
  if (ranking == nullptr) {
    std::vector<Match> matches;
    return kernel.Below(scan, scan.Pairs(), matches, work) && all.Agrees(matches);
  }
  std::vector<Result> results(scan.requests.size() * ranking->k);
  kernel.Best(scan, *ranking, results, work);
  ApplyMargin(scan.requests, *ranking, results);
  return all.Agrees(*ranking, results);
}

bool PassesSelfTest(Scorer& kernel, const Model& model) {
  constexpr std::uint32_t kEntries = 300;
  std::vector<Record> entries = GlyphLikeRecords(kEntries, 1);
  Column present{.words = std::vector<std::uint32_t>((kEntries + 31) / 32)};
  Column groups;
  std::vector<std::uint32_t> listed;
  for (std::uint32_t index = 0; index < kEntries; ++index) {
    if (index % 7 == 0) entries[index].classes = 1U << index % 3;
    if (index % 50 == 0) entries[index].known = 0x35;
    if (index % 5 != 0) present.words[index / 32] |= 1U << index % 32;
    groups.words.push_back(index < 250 ? index % 6 : index);
    listed.push_back(index * index % (kEntries + 11));  // With repeated and unknown ids
  }
  const auto segment = SegmentOf(std::move(entries), model.tables);
  kernel.Prepare(model, *segment);

  std::vector<Record> requests = GlyphLikeRecords(40, 2);
  std::vector<Shortlists::Range> ranges;
  for (std::uint32_t index = 0; index < requests.size(); ++index) {
    if (index % 3 == 0) requests[index].known = static_cast<std::uint8_t>(index * 37);
    if (index % 4 == 0) requests[index].limit = index * 8;
    if (index % 5 == 0) requests[index].classes = index % 8;
    ranges.push_back({index, index * 5});
  }
  const Shortlists shortlists{listed, ranges};
  const auto passes = [&](const Column* eligible, const Shortlists* restriction) {
    std::vector<Record> own = requests;
    return AnswersEachQuestionRight(kernel, {model, *segment, own, eligible, restriction}, own, groups);
  };
  return passes(nullptr, nullptr) && passes(&present, nullptr) && passes(&present, &shortlists);
}

}  // namespace glyphd
