// What is particular to the GPU kernels. agreement_test.cpp puts every kind of question to them.
#include <gtest/gtest.h>

#include <bit>

#include "engine/opencl/gpu_tables.h"
#include "engine/opencl/opencl.h"
#include "engine/scoring/audit.h"
#include "tests/engine/random_cases.h"

namespace glyphd {
namespace {

std::int64_t SquaredDistance(DeviceTables::Place first, DeviceTables::Place second) {
  return (first.x - second.x) * (first.x - second.x) + (first.y - second.y) * (first.y - second.y);
}

TEST(DeviceTables, PutNoTwoValuesFurtherApartThanTheirCost) {
  RandomCases cases(1);
  for (int round = 0; round < 12; ++round) {
    const auto model = cases.NextModel(round % 4);
    const DeviceTables tables(model->tables, round % 3 == 0 ? CellProduct::kOfBits : CellProduct::kOfLevels);
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      int overstated = 0;
      for (int request = 0; request <= kMaxDifference; ++request) {
        const DeviceTables::Place place = tables.places[metric][request];
        ASSERT_EQ(127 * place.high + place.low, SquaredDistance(place, {}));
        ASSERT_LT(std::max({std::abs(2 * place.x), std::abs(2 * place.y), int{place.high}}), 128);
        for (int candidate = 0; candidate <= kMaxDifference; ++candidate) {
          const std::int64_t cost = model->tables.metrics[metric][request - candidate + kMaxDifference];
          if (SquaredDistance(place, tables.places[metric][candidate]) * 1024 > cost * tables.units_per_1024)
            ++overstated;
        }
      }
      EXPECT_EQ(overstated, 0);
    }
  }
}

TEST(DeviceTables, GiveNearValuesTheirWholeCostUnderWeightedSquares) {
  const DeviceTables tables(Model::Parse("cell = 'squared'\nmetrics.height = { weight = 4, power = 2 }")->tables,
                            CellProduct::kOfLevels);
  EXPECT_EQ(tables.square_weight, 1);
  EXPECT_EQ(SquaredDistance(tables.places[kHeight][10], tables.places[kHeight][40]), 4 * 30 * 30);
}

// How far the bound on a cell lies below its cost, at the least and at the most, in 1,024ths of a unit.
std::pair<std::int64_t, std::int64_t> SlackOfCells(const Tables& costs, CellProduct kind) {
  const DeviceTables tables(costs, kind);
  std::vector<std::int64_t> slack;
  for (int request = 0; request < int{kLevels}; ++request) {
    EXPECT_LE(std::abs(64 * tables.candidate_terms[request]) / 127, 3 * 125);
    for (int candidate = 0; candidate < int{kLevels}; ++candidate) {
      const std::int64_t common = std::popcount(tables.level_bits[request] & tables.level_bits[candidate]);
      const std::int64_t product = kind == CellProduct::kOfBits ? tables.bit_weight * common : 2 * request * candidate;
      const std::int64_t bound = tables.request_terms[request] + tables.candidate_terms[candidate] - product;
      slack.push_back(std::int64_t{costs.cell[request][candidate]} * tables.units_per_1024 - bound * 1024);
    }
  }
  return {std::ranges::min(slack), std::ranges::max(slack)};
}

TEST(DeviceTables, NeverOverstateACell) {
  RandomCases cases(3);
  for (int kind = 0; kind < RandomCases::kModelKinds; ++kind) {
    const auto model = cases.NextModel(kind);
    EXPECT_GE(SlackOfCells(model->tables, CellProduct::kOfLevels).first, 0) << kind;
    EXPECT_GE(SlackOfCells(model->tables, CellProduct::kOfBits).first, 0) << kind;
  }
}

TEST(DeviceTables, BoundEachNamedFormulaExactly) {
  for (const std::string name : {"squared", "absolute", "hamming"}) {
    const auto model = Model::Parse("cell = '" + name + "'");
    const CellProduct product = name == "squared" ? CellProduct::kOfLevels : CellProduct::kOfBits;
    EXPECT_EQ(ProductFor(model->tables), product) << name;
    EXPECT_EQ(SlackOfCells(model->tables, product).second, 0) << name;
  }
  RandomCases cases(4);
  EXPECT_EQ(ProductFor(cases.NextModel(3)->tables), CellProduct::kOfBits);
  EXPECT_EQ(ProductFor(cases.NextModel(6)->tables), std::nullopt);
}

// The host's side is the same for every GPU variant, so the first that this device can run stands for all.
std::unique_ptr<Backend> OpenGpuKernel(const Model& model, const Tuning& tuning = {}) {
  const std::string variant = VariantsFor("", model, true).front();
  EXPECT_TRUE(variant.starts_with("gpu-"));
  return MakeOpenClBackend({.variant = variant, .tunings = {{variant, tuning}}});
}

TEST(GpuKernel, KeepsChunksApartWhenThereAreMoreOfThemThanLaunchers) {
  RandomCases cases(2);
  const auto model = cases.NextModel(0);
  const auto segment = SegmentOf(cases.NextRecords(100, 0), model->tables);
  const std::vector<Record> requests = cases.NextRecords(3700, 100);
  std::vector<std::uint32_t> listed(requests.size() + 9);
  for (std::uint32_t& id : listed) id = cases.Below(110);
  std::vector<Shortlists::Range> ranges(requests.size());
  for (std::uint32_t row = 0; row < ranges.size(); ++row) ranges[row] = {row, cases.Below(10)};
  const Shortlists shortlists{listed, ranges};

  const auto backend = OpenGpuKernel(*model, {{"chunk_requests", 512}});
  for (const Shortlists* restriction : {static_cast<const Shortlists*>(nullptr), &shortlists}) {
    const Scan scan{*model, *segment, requests, nullptr, restriction};
    std::vector<Result> results(2 * requests.size());
    Work work;
    backend->Best(scan, {2}, results, work);
    EXPECT_TRUE(Sample(scan, 0, requests.size()).Agrees({2}, results));
    EXPECT_EQ(work.launches, 8);
  }
}

TEST(GpuKernel, CutsAScanWhoseMatchesOverflowItsRoom) {
  const auto model = Model::Default();
  const auto segment = SegmentOf(GlyphLikeRecords(1024, 1), model->tables);
  const std::vector<Record> requests = GlyphLikeRecords(2100, 2);
  const Scan scan{*model, *segment, requests};
  std::vector<Match> matches;
  Work work;
  ASSERT_TRUE(OpenGpuKernel(*model)->Below(scan, scan.Pairs(), matches, work));
  EXPECT_GT(work.launches, 1);
  EXPECT_EQ(matches.size(), scan.Pairs());
  for (const std::size_t first : {0, 2090}) EXPECT_TRUE(Sample(scan, first, 10).Agrees(matches));
}

}  // namespace
}  // namespace glyphd
