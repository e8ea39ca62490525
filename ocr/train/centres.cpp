#include "ocr/train/centres.h"

#include <algorithm>
#include <functional>

#include "ocr/base/parallel.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostCentres = 8;
constexpr std::size_t kMostSamples = 300;  // Of one label, for finding its centres
constexpr float kLeastPurity = 0.45F;

void KeepLargest(std::vector<Centre>& centres, std::size_t most) {
  std::ranges::stable_sort(centres, std::greater(), &Centre::count);
  if (centres.size() > most) centres.erase(centres.begin() + static_cast<std::ptrdiff_t>(most), centres.end());
}

}  // namespace

Centres FindCentres(const LabelSamples& samples, int reach, int least_count, unsigned threads) {
  Centres centres;
  std::vector<std::pair<const std::string*, std::vector<Record>>> thinned;
  for (const auto& [label, records] : samples) {
    std::vector<Centre>& found = centres[label] =
        Cluster(thinned.emplace_back(&label, Thinned(records, kMostSamples)).second, reach);
    std::erase_if(found, [&](const Centre& centre) { return centre.count < least_count; });
    KeepLargest(found, kMostCentres);
  }

  const CentreMatcher matcher(centres);
  std::vector<std::vector<Result>> nearest(thinned.size());
  ForEachIndex(thinned.size(), threads, [&](std::size_t at) { nearest[at] = matcher.Top(thinned[at].second, 1); });
  std::vector<float> own(matcher.Entries().size());
  std::vector<float> all(own.size());
  for (std::size_t at = 0; at < thinned.size(); ++at) {
    const std::string& label = *thinned[at].first;
    const float weight = static_cast<float>(samples.at(label).size()) / static_cast<float>(nearest[at].size());
    for (const Result& result : nearest[at]) {
      if (!result.Matched() || result.score > reach) continue;
      all[result.id] += weight;
      if (matcher.Entries()[result.id].label == label) own[result.id] += weight;
    }
  }
  std::size_t id = 0;
  for (auto& [label, found] : centres) {
    for (Centre& centre : found) {
      centre.count = own[id] >= kLeastPurity * all[id] ? static_cast<int>(own[id]) : 0;
      ++id;
    }
    std::erase_if(found, [&](const Centre& centre) { return centre.count < least_count; });
  }
  std::erase_if(centres, [](const auto& each) { return each.second.empty(); });
  return centres;
}

void MergeCentres(Centres& centres, const Centres& more) {
  for (const auto& [label, found] : more) {
    std::vector<Centre>& merged = centres[label];
    KeepLargest(merged, kMostCentres);
    merged.insert(merged.end(), found.begin(), found.end());
  }
}

CentreMatcher::CentreMatcher(const Centres& centres) {
  for (const auto& [label, found] : centres) {
    for (const Centre& centre : found) {
      entries_.push_back({static_cast<std::uint32_t>(entries_.size()), centre.record, label});
      shapes_.push_back(centre.shape);
    }
    label_ends_.push_back(entries_.size());
  }
}

std::vector<Result> CentreMatcher::Top(std::span<const Record> records, unsigned k) const {
  std::vector<Result> results(records.size() * k);
  for (std::size_t at = 0; at < records.size(); ++at) {
    const Shape shape(records[at]);
    const std::span<Result> top = std::span(results).subspan(at * k, k);
    std::uint32_t id = 0;
    for (const std::uint32_t end : label_ends_) {
      Result best{.score = top.back().score};
      for (; id < end; ++id) {
        if (const int score = shape.Score(shapes_[id]); score < best.score)
          best = {id, static_cast<std::uint16_t>(score)};
      }
      if (!best.Matched()) continue;
      const auto place = std::ranges::upper_bound(top, best.score, {}, &Result::score);
      std::shift_right(place, top.end(), 1);
      *place = best;
    }
  }
  return results;
}

}  // namespace glyphd::reader
