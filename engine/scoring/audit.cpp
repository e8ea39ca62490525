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

}  // namespace

Sample Sampler::Draw(std::size_t requests, std::chrono::nanoseconds device_time) {
  const std::lock_guard lock(mutex_);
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
  const std::lock_guard lock(mutex_);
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

bool PassesSelfTest(Backend& device, Backend& host, const Model& model) {
  const auto segment = SegmentOf(GlyphLikeRecords(300, 1), model.tables);
  std::vector<Record> requests = GlyphLikeRecords(70, 2);
  for (std::uint32_t index = 0; index < requests.size(); index += 3) {
    requests[index].known = static_cast<std::uint8_t>(index * 37);
    requests[index].limit = index * 5;
  }
  device.Prepare(model, *segment);

  const Scan scan{model, *segment, requests};
  const Sample all{0, requests.size()};
  Work work;
  std::vector<Result> results;
  for (const std::uint32_t k : {1U, 3U}) {
    results.resize(requests.size() * k);
    device.Best(scan, {k}, results, work);
    if (!SameBest(host, scan, all, {k}, results)) return false;
  }
  for (std::size_t index = 0; index < requests.size(); ++index) requests[index].bound = results[index * 3 + 2].score;
  std::vector<Match> matches;
  return device.Below(scan, requests.size() * segment->Size(), matches, work) && SameBelow(host, scan, all, matches);
}

}  // namespace glyphd
