// A fault that a launch and a direct call have in common, since they run one source on one copy of the entries.
#include "engine/scoring/audit.h"

#include <gtest/gtest.h>

#include "engine/batching/device_guard.h"
#include "engine/cpu/host.h"
#include "engine/cpu/kernel.h"
#include "engine/scoring/reference.h"
#include "engine/scoring/samples.h"

namespace glyphd {
namespace {

// Spoils a segment as every variant reads it.
class Spoiler final : public CpuKernel {
 public:
  static void Spoil(const Segment& segment) {
    for (const CpuVariant& variant : CpuVariants()) {
      if (variant.scorer == CellScorer::kCodes) continue;
      auto* leaves =
          reinterpret_cast<cpu_layout::Leaf*>(const_cast<std::byte*>(Spoiler(variant).TilesOf(segment)->data()));
      for (cpu_layout::Leaf& leaf : std::span(leaves, segment.Size() / 32)) leaf.cells = {};
    }
  }

 private:
  explicit Spoiler(const CpuVariant& variant) : CpuKernel(variant, 64, true) {}
  void Run(const Scan&, cpu_layout::Launch, const Column*, std::size_t, Work&, const Take&) override {}
};

class CommonFault : public testing::Test {
 protected:
  CommonFault() {
    expected_ = ResultsOf(*MakeReferenceBackend(), requests_.size());
    Spoiler::Spoil(*segment_);
  }

  std::vector<Result> ResultsOf(Backend& backend, std::size_t count) const {
    Work work;
    std::vector<Result> results(count);
    backend.Best({*model_, *segment_, std::span(requests_).first(count)}, {}, results, work);
    return results;
  }

  std::shared_ptr<const Model> model_ = Model::Parse("cell = 'squared'");
  std::unique_ptr<const Segment> segment_ = SegmentOf(GlyphLikeRecords(256, 1), model_->tables);
  std::vector<Record> requests_ = GlyphLikeRecords(300, 2);
  std::vector<Result> expected_;
};

TEST_F(CommonFault, IsFoundByTheHostsOwnAuditWhichEndsAtTheSerialLoop) {
  ASSERT_NE(ResultsOf(*MakeHostBackend(), 300), expected_);
  const auto host = MakeHostBackend({.check_share = 1});
  EXPECT_EQ(ResultsOf(*host, 300), expected_);
  EXPECT_EQ(host->Variant(*model_), "reference");
}

TEST_F(CommonFault, FoundOnTheDeviceIsNotRepeatedByTheHost) {
  const auto host = MakeHostBackend();
  DeviceGuard guard(MakeHostBackend(), *host, {.check_share = 1});
  EXPECT_THROW(ResultsOf(guard, 300), Error);
  EXPECT_GT(host->Mismatches(), 0);
  EXPECT_EQ(guard.Status().mismatches, 1 + host->Mismatches());
  EXPECT_EQ(ResultsOf(*host, 300), expected_);
}

// Right but for the ties, as a slip in the kernel's source might be.
class LastOfEqualsWins final : public Scorer {
 public:
  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    host_->Best(scan, ranking, results, work);
    for (std::size_t slot = 1; slot < results.size(); ++slot) {
      if (slot % ranking.k != 0 && results[slot].score == results[slot - 1].score) {
        std::swap(results[slot], results[slot - 1]);
      }
    }
  }
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    return host_->Below(scan, max_matches, matches, work);
  }

 private:
  std::unique_ptr<Backend> host_ = MakeHostBackend();
};

TEST(SelfTest, PassesOnlyWhatAnswersAsTheSerialLoopDoes) {
  EXPECT_TRUE(PassesSelfTest(*MakeHostBackend(), *Model::Default()));
  LastOfEqualsWins faulty;
  EXPECT_FALSE(PassesSelfTest(faulty, *Model::Default()));
}

// Requests checked, out of 10,000 scans of 1,000 that take the kernel a millisecond each.
std::size_t CheckedBy(double share, std::size_t entries) {
  const auto model = Model::Default();
  const auto segment = SegmentOf(GlyphLikeRecords(entries, 1), model->tables);
  const std::vector<Record> requests(1000);
  Sampler sampler(share);
  std::size_t checked = 0;
  for (int scan = 0; scan < 10000; ++scan) {
    sampler.Passes({*model, *segment, requests}, std::chrono::milliseconds(1), [&](const Sample& sample) {
      EXPECT_LE(sample.first + sample.scan.requests.size(), 1000);
      checked += sample.scan.requests.size();
      return true;
    });
  }
  return checked;
}

TEST(Sampler, ChecksItsShareUnlessThatTakesOverTenTimesThatShareOfTheTime) {
  EXPECT_NEAR(CheckedBy(0.001, 10), 10000, 10);
  EXPECT_NEAR(CheckedBy(0.001, 1000), 1000, 10);
  EXPECT_EQ(CheckedBy(1, 1000), 10000 * 1000);
  EXPECT_EQ(CheckedBy(0, 10), 0);
}

}  // namespace
}  // namespace glyphd
