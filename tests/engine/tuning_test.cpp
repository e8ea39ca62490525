#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "engine/cpu/host.h"
#include "engine/opencl/tune_search.h"
#include "engine/opencl/tune_winners.h"
#include "engine/scoring/audit.h"
#include "engine/scoring/samples.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

// The host backend, with a pause in each large scan, and a wrong answer there if it is told to.
class TunableHost final : public Backend {
 public:
  static constexpr std::size_t kLargeScan = 100;

  explicit TunableHost(Tuning tuning) : tuning_(std::move(tuning)) {}

  [[nodiscard]] std::string_view Name() const override { return "tunable"; }
  [[nodiscard]] std::string Variant(const Model& /*model*/) const override { return "tunable"; }
  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    host_->Best(scan, ranking, results, work);
    if (scan.requests.size() != kLargeScan) return;
    if (tuning_["cheats"] != 0) ++results.back().score;
    if (tuning_["cheats"] == 0) std::this_thread::sleep_for(std::chrono::milliseconds(tuning_["pause"]));
  }
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    return host_->Below(scan, max_matches, matches, work);
  }

 private:
  Tuning tuning_;
  std::unique_ptr<Backend> host_ = MakeHostBackend();
};

TEST(Tuner, PrefersFasterSettingsAndRejectsWrongOnesHoweverFast) {
  const auto model = Model::Default();
  std::vector<TuningLoad> loads;
  loads.emplace_back(*model, GlyphLikeRecords(4, 1), GlyphLikeRecords(TunableHost::kLargeScan, 2));
  const auto judge = [](const Trial& trial) {
    EXPECT_EQ(trial.rejection, trial.tuning.at("cheats") ? "wrong answers" : "");
  };
  const SearchResult result =
      SearchTunings(*model, loads,
                    {.space = {{"cheats", {0, 1}}, {"pause", {20, 0}}},
                     .open = [](const Tuning& tuning) { return std::make_unique<TunableHost>(tuning); },
                     .tried = judge,
                     .time_limit = std::chrono::hours(1)});
  EXPECT_EQ(result.winner, (Tuning{{"cheats", 0}, {"pause", 0}}));
  EXPECT_GT(result.default_ratio, 1);
}

// The host backend, but for one part of a question, which it overlooks.
class Forgetful final : public Scorer {
 public:
  explicit Forgetful(std::string forgets) : forgets_(std::move(forgets)) {}

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    Ranking own = ranking;
    if (forgets_ == "groups") own.groups = nullptr;
    if (forgets_ == "half the margin" && own.margin != kLoosestBound) own.margin /= 2;
    host_->Best(Without(scan), own, results, work);
  }
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    return forgets_ == "matches" || host_->Below(Without(scan), max_matches, matches, work);
  }

 private:
  [[nodiscard]] Scan Without(Scan scan) const {
    if (forgets_ == "mask") scan.eligible = nullptr;
    if (forgets_ == "shortlists") scan.shortlists = nullptr;
    return scan;
  }

  std::string forgets_;
  std::unique_ptr<Backend> host_ = MakeHostBackend();
};

TEST(SelfTest, FailsAKernelThatOverlooksAnyPartOfAQuestion) {
  for (const std::string part : {"nothing", "groups", "half the margin", "mask", "shortlists", "matches"}) {
    Forgetful kernel(part);
    EXPECT_EQ(PassesSelfTest(kernel, *Model::Default()), part == "nothing") << part;
  }
}

TEST(Winners, HoldOnlyForTheirDeviceDriverAndKernels) {
  const std::filesystem::path file = testing::TempDir() + "winners-" + std::to_string(getpid()) + ".toml";
  const DeviceInfo device{.name = "A \"card\"", .driver = "1"};
  const DeviceInfo other{.name = "Another", .driver = "1"};
  EXPECT_TRUE(LoadWinners(file, device).empty());
  SaveWinner(file, device, "gpu-table", {{"work_group_size", 64}});
  SaveWinner(file, other, "gpu-table", {{"work_group_size", 256}});
  SaveWinner(file, device, "gpu-table", {{"work_group_size", 128}});
  EXPECT_EQ(LoadWinners(file, device).at("gpu-table"), (Tuning{{"work_group_size", 128}}));
  EXPECT_EQ(LoadWinners(file, other).at("gpu-table"), (Tuning{{"work_group_size", 256}}));
  EXPECT_TRUE(LoadWinners(file, {.name = device.name, .driver = "2"}).empty());

  std::string text;
  std::getline(std::ifstream(file), text, '\0');
  for (std::size_t at = 0; (at = text.find(KernelSourceDigest())) != std::string::npos;) text[at] = 'x';
  std::ofstream(file) << text;
  EXPECT_TRUE(LoadWinners(file, device).empty());

  SaveWinner(file, device, "gpu-table", {{"work_group_size", 7}});
  EXPECT_THROW(LoadWinners(file, device), Error);
  std::ofstream(file) << "format = 2";
  EXPECT_THROW(SaveWinner(file, device, "gpu-table", {}), Error);
  std::filesystem::remove(file);
}

}  // namespace
}  // namespace glyphd
