// What is particular to the GPU kernels. agreement_test.cpp puts every kind of question to them.
#include <gtest/gtest.h>

#include "engine/batching/question.h"
#include "engine/opencl/gpu_tables.h"
#include "engine/opencl/opencl.h"
#include "engine/scoring/host.h"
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
    const DeviceTables tables(model->tables);
    if (tables.units_per_1024 == 0) continue;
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
  const DeviceTables tables(Model::Parse("cell = 'squared'\nmetrics.height = { weight = 4, power = 2 }")->tables);
  EXPECT_EQ(tables.square_weight, 1);
  EXPECT_EQ(SquaredDistance(tables.places[kHeight][10], tables.places[kHeight][40]), 4 * 30 * 30);
  EXPECT_TRUE(DistancesFilterWell(Model::Parse("cell = 'absolute'")->tables));
  EXPECT_FALSE(DistancesFilterWell(Model::Parse("cell = 'hamming'")->tables));
}

TEST(GpuScan, KeepsChunksApartWhenThereAreMoreOfThemThanStreams) {
  RandomCases cases(2);
  const Snapshot library = cases.NextLibrary(cases.NextModel(0), 100, false);
  const std::vector<Record> requests = cases.NextRecords(3700, library.NextId());
  const Question question{.k = 2, .distinct = true};
  Work work;
  const Answers expected = Answer(*MakeHostBackend(), library, question, requests, nullptr, work);
  for (const std::string& variant : VariantsFor("", library.GetModel(), true)) {
    if (!variant.starts_with("gpu-")) continue;
    const auto backend = MakeOpenClBackend({.variant = variant, .tunings = {{variant, {{"chunk_requests", 512}}}}});
    work = {};
    EXPECT_TRUE(Answer(*backend, library, question, requests, nullptr, work).results == expected.results) << variant;
    EXPECT_EQ(work.launches, 8);
  }
  EXPECT_EQ(work.backend, "opencl");
}

}  // namespace
}  // namespace glyphd
