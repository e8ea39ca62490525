#include "client/reader/learn/shapes.h"

#include <algorithm>
#include <functional>

#include "client/reader/parallel.h"

namespace glyphd::reader {
namespace {

constexpr float kMostCentres = 8;
constexpr std::size_t kMostSamples = 300;  // Of one label, for finding its centres
constexpr float kLeastPurity = 0.45F;

class RecordSum {
 public:
  void Add(const Record& record) {
    for (std::size_t cell = 0; cell < kCells; ++cell) sums_[cell] += static_cast<int>(record.Level(cell));
    for (std::size_t metric = 0; metric < kMetrics; ++metric) sums_[kCells + metric] += record.metrics[metric];
    known_ &= record.known;
    ++count_;
  }

  [[nodiscard]] Centre Mean() const {
    Record mean{.known = known_};
    const auto rounded = [&](std::size_t at) { return (2 * sums_[at] + count_) / (2 * count_); };
    for (std::size_t cell = 0; cell < kCells; ++cell) mean.SetLevel(cell, rounded(cell));
    for (std::size_t metric = 0; metric < kMetrics; ++metric)
      mean.metrics[metric] = mean.Knows(metric) ? rounded(kCells + metric) : 0;
    return {mean, Shape(mean), count_};
  }

 private:
  std::array<int, kCells + kMetrics> sums_{};
  std::uint8_t known_ = 0x7F;
  int count_ = 0;
};

std::vector<Record> Thinned(const std::vector<Record>& records) {
  const std::size_t count = std::min(records.size(), kMostSamples);
  std::vector<Record> some(count);
  for (std::size_t at = 0; at < count; ++at) some[at] = records[at * records.size() / count];
  return some;
}

void KeepLargest(std::vector<Centre>& centres, std::size_t most) {
  std::ranges::stable_sort(centres, std::greater(), &Centre::count);
  if (centres.size() > most) centres.erase(centres.begin() + static_cast<std::ptrdiff_t>(most), centres.end());
}

}  // namespace

Shape::Shape(const Record& record) {
  for (std::size_t cell = 0; cell < kCells; ++cell) levels_[cell] = static_cast<std::int16_t>(record.Level(cell));
  for (std::size_t metric = 0; metric < kBearing; ++metric) {
    metrics_[metric] = record.metrics[metric];
    caps_[metric] = record.Knows(metric) ? 16 : 0;
  }
}

int Shape::Score(const Shape& other) const {
  int score = 0;
#pragma GCC unroll 1  // Left whole, the loop becomes one vector
  for (std::size_t metric = 0; metric < metrics_.size(); ++metric) {
    const auto difference = static_cast<std::int16_t>(metrics_[metric] - other.metrics_[metric]);
    const auto opposite = static_cast<std::int16_t>(-difference);
    const std::int16_t capped = std::min(std::max(difference, opposite), std::min(caps_[metric], other.caps_[metric]));
    score += capped * capped;
  }
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    const auto difference = static_cast<std::int16_t>(levels_[cell] - other.levels_[cell]);
    score += difference * difference;
  }
  return score;
}

std::vector<Centre> Cluster(std::span<const Record> records, int reach) {
  std::vector<Centre> centres;
  std::vector<RecordSum> sums;
  for (const Record& record : records) {
    const Shape shape(record);
    std::size_t nearest = centres.size();
    int least = reach + 1;
    for (std::size_t at = 0; at < centres.size(); ++at) {
      if (const int score = shape.Score(centres[at].shape); score < least)
        std::tie(least, nearest) = std::pair(score, at);
    }
    if (nearest == centres.size()) {
      centres.push_back({record, shape});
      sums.emplace_back();
    }
    sums[nearest].Add(record);
    centres[nearest] = sums[nearest].Mean();
  }
  KeepLargest(centres, centres.size());
  return centres;
}

Centres FindCentres(const Samples& samples, int reach, int least_count, unsigned threads) {
  Centres centres;
  std::vector<std::pair<const std::string*, std::vector<Record>>> thinned;
  for (const auto& [label, records] : samples) {
    std::vector<Centre>& found = centres[label] = Cluster(thinned.emplace_back(&label, Thinned(records)).second, reach);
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
