// Seeded models, records and libraries that lean towards the edges of the contract.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "engine/library/snapshot.h"
#include "engine/scoring/samples.h"

namespace glyphd {

class RandomCases {
 public:
  static constexpr int kModelKinds = 9;

  explicit RandomCases(std::uint32_t seed) : random_(seed) {}

  std::uint32_t Below(std::uint32_t end) { return random_() % end; }
  bool OneIn(std::uint32_t odds) { return Below(odds) == 0; }

  std::shared_ptr<const Model> NextModel(int kind) {
    auto model = std::make_shared<Model>();
    const std::uint32_t weight = kind == 1 ? 2 + Below(290) : 1;
    for (std::uint32_t request = 0; request < kLevels; ++request) {
      for (std::uint32_t candidate = 0; candidate < kLevels; ++candidate) {
        model->tables.cell[request][candidate] = CellCost(kind, weight, request, candidate);
      }
    }
    if (kind == kHamming || kind == kFlat) return model;
    for (Tables::Metric& costs : model->tables.metrics) {
      const std::uint32_t factor = Below(6);
      const std::uint32_t cap = kind == 0 || OneIn(2) ? 65535 : Below(2000);
      const std::uint32_t noise = kind < 3 ? 1 : kind == 3 ? 8 : 1 + Below(3000);
      for (int difference = -kMaxDifference; difference <= kMaxDifference; ++difference) {
        const std::uint32_t cost = std::min(factor * difference * difference, cap) + Below(noise);
        costs[difference + kMaxDifference] = std::min(cost, 65535U);
      }
    }
    return model;
  }

  // Glyphs, with duplicates, restrictions and wholly random bytes among them. `tame` ones are only glyphs.
  std::vector<Record> NextRecords(std::size_t count, std::uint32_t ids, bool tame = false) {
    std::vector<Record> records = GlyphLikeRecords(count, random_());
    const std::uint32_t wild_odds = OneIn(4) ? 1 : 10;
    for (Record& record : records) {
      if (OneIn(6)) record = records[Below(count)];
      if (tame) continue;
      if (OneIn(wild_odds)) {
        for (std::uint8_t& pair : record.cells) pair = OneIn(8) ? 255 : random_();
        for (std::uint8_t& metric : record.metrics) metric = OneIn(8) ? 255 * Below(2) : random_();
      }
      if (OneIn(6)) record.known = random_();
      if (OneIn(6)) record.classes = OneIn(2) ? Below(4) : 1U << Below(16);
      if (OneIn(4)) record.bound = OneIn(2) ? Below(1U << Below(17)) : Below(3000);
      if (OneIn(6)) record.limit = Below(ids + 2);
    }
    return records;
  }

  // Either at random, or, as in a real library, mostly the same for similar glyphs.
  std::vector<std::string> NextLabels(const std::vector<Record>& records) {
    const std::uint32_t odds = OneIn(2) ? 1 : 100;
    std::vector<std::string> labels;
    labels.reserve(records.size());
    for (const Record& record : records) {
      labels.push_back(OneIn(4 * odds) ? "" : std::to_string(OneIn(odds) ? Below(9) : record.metrics[0] / 16));
    }
    return labels;
  }

  // `size` entries in one segment. If `changed`, later additions and removals too.
  Snapshot NextLibrary(std::shared_ptr<const Model> model, std::uint32_t size, bool changed) {
    Snapshot library(std::move(model), "");
    std::vector<Record> records = NextRecords(size, 0, OneIn(3));
    library.Add(records, NextLabels(records));
    for (int step = 0; changed && step < 3; ++step) {
      records = NextRecords(Below(300), 0);
      library.Add(records, NextLabels(records));
      std::vector<std::uint32_t> gone(Below(size / 2 + 2));
      for (std::uint32_t& id : gone) id = Below(library.NextId() + 1);
      library.Remove(gone);
      if (OneIn(2)) library.ApplyMerged(library.BuildMerged());
    }
    return library;
  }

 private:
  static constexpr int kHamming = 7;
  static constexpr int kFlat = 8;

  std::uint16_t CellCost(int kind, std::uint32_t weight, std::uint32_t request, std::uint32_t candidate) {
    const std::uint32_t gap = std::max(request, candidate) - std::min(request, candidate);
    switch (kind) {
      case 0:
      case 1:
      case 2:
        return weight * gap * gap;
      case 3:  // Nearly monotonic, and asymmetric
        return gap * (request < candidate ? 10 : 16) + Below(12);
      case 4:
        return Below(256);
      case 5:  // Most sums pass 65,535
        return Below(2200);
      case 6:
        return OneIn(30) ? 65535 : Below(3);
      case kHamming:
        return std::popcount(request ^ candidate);
      default:  // Everything ties
        return 0;
    }
  }

  std::mt19937 random_;
};

}  // namespace glyphd
