#include "engine/scoring/audit.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "engine/scoring/samples.h"

namespace glyphd {
namespace {

// `shortlists` is storage for the returned scan.
Scan SampledScan(const Scan& scan, const Sample& sample, Shortlists& shortlists) {
  if (scan.shortlists != nullptr) {
    shortlists = {scan.shortlists->ids, scan.shortlists->ranges.subspan(sample.first, sample.count)};
  }
  return {scan.model, scan.segment, scan.requests.subspan(sample.first, sample.count), scan.eligible,
          scan.shortlists != nullptr ? &shortlists : nullptr};
}

void SortDistinctMatches(std::vector<Match>& matches) {
  std::ranges::sort(matches, {}, [](const Match& match) { return std::tuple(match.request, match.id, match.score); });
  matches.erase(std::unique(matches.begin(), matches.end()), matches.end());
}

// Whether `device` gives the host's answers to SCORE, TOP and WITHIN. `requests` are the scan's own.
bool AnswersAlike(Scorer& device, Backend& host, const Scan& scan, std::span<Record> requests, const Column& groups) {
  const Sample all{0, requests.size()};
  Work work;
  std::vector<Result> results;
  for (const Ranking& ranking : {Ranking{}, Ranking{40}, Ranking{4, &groups, 2000}, Ranking{2, &groups}, Ranking{3}}) {
    results.resize(requests.size() * ranking.k);
    device.Best(scan, ranking, results, work);
    ApplyMargin(requests, ranking, results);
    if (!SameBest(host, scan, all, ranking, results)) return false;
  }
  for (std::size_t index = 0; index < requests.size(); ++index) requests[index].bound = results[index * 3 + 2].score;
  std::vector<Match> matches;
  return device.Below(scan, scan.Pairs(), matches, work) && SameBelow(host, scan, all, matches);
}

}  // namespace

Sample Sampler::Draw(std::size_t requests, std::chrono::nanoseconds device_time) {
  const Lock lock(mutex_);
  const double due = share_ * static_cast<double>(requests);
  const Duration earned = device_time * 10 * share_;
  // Neither is saved up, or a quiet hour would be paid for by one batch.
  owed_ = std::min(owed_, 1.0) + due;
  allowance_ = std::min(allowance_, time_each_) + earned;

  double count = std::min(owed_, static_cast<double>(requests));
  if (share_ < 0.1) count = allowance_.count() > 0 ? std::min(count, 1 + allowance_ / time_each_) : 0;
  Sample sample{.count = static_cast<std::size_t>(count)};
  // Runs that would stick out at either end are moved in, so that the first and last requests get their share.
  const std::size_t last = random_() % std::max<std::size_t>(requests + sample.count, 1);
  sample.first = std::clamp(last, sample.count, requests) - sample.count;
  owed_ -= static_cast<double>(sample.count);
  return sample;
}

void Sampler::Charge(const Sample& sample, std::chrono::nanoseconds host_time) {
  const Lock lock(mutex_);
  allowance_ -= host_time;
  time_each_ = Duration(host_time + std::chrono::nanoseconds(1)) / static_cast<double>(sample.count);
}

bool SameBest(Backend& host, const Scan& scan, const Sample& sample, const Ranking& ranking,
              std::span<const Result> results) {
  Shortlists shortlists;
  Work work;
  std::vector<Result> expected(sample.count * ranking.k);
  host.Best(SampledScan(scan, sample, shortlists), ranking, expected, work);
  return std::ranges::equal(expected, results.subspan(sample.first * ranking.k, expected.size()));
}

bool SameBelow(Backend& host, const Scan& scan, const Sample& sample, std::span<const Match> matches) {
  std::vector<Match> given;
  for (Match match : matches) {
    match.request -= static_cast<std::uint32_t>(sample.first);
    if (match.request < sample.count) given.push_back(match);
  }
  Shortlists shortlists;
  Work work;
  std::vector<Match> expected;
  host.Below(SampledScan(scan, sample, shortlists), std::numeric_limits<std::size_t>::max(), expected, work);
  SortDistinctMatches(given);
  SortDistinctMatches(expected);
  return given == expected;
}

bool PassesSelfTest(Scorer& device, Backend& host, const Model& model) {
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
  device.Prepare(model, *segment);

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
    return AnswersAlike(device, host, {model, *segment, own, eligible, restriction}, own, groups);
  };
  return passes(nullptr, nullptr) && passes(&present, nullptr) && passes(&present, &shortlists);
}

}  // namespace glyphd
