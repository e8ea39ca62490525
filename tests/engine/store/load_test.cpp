// Changes, merges and questions at once. CI also runs these under ThreadSanitizer.
#include <atomic>
#include <thread>

#include "engine/batching/scheduler.h"
#include "engine/scoring/reference.h"
#include "tests/engine/store/store_fixture.h"

namespace glyphd {
namespace {

using UnderLoad = StoreTest;

TEST_F(UnderLoad, EveryAnswerIsRightForTheVersionItWasAskedOf) {
  Make("book", 300);
  const std::vector<std::string> first_version = PagesOf(*catalog->Get("book"));
  const auto supervisor = Supervisor::Start({.backend = BackendChoice::kHost});
  Scheduler scheduler(*supervisor, {}, [](const BatchReport&) {});
  std::atomic<int> answered = 0;

  const auto ask = [&](const std::stop_token& stop, const Question& question) {
    const auto reference = MakeReferenceBackend();
    for (unsigned seed = 0; !stop.stop_requested(); ++seed, ++answered) {
      const auto library = catalog->Get("book");
      const std::vector<Record> requests = SomeRecords(2, seed);
      const auto promise = std::make_shared<std::promise<Job::Outcome>>();
      auto future = promise->get_future();
      scheduler.Submit(
          {.library = library, .question = question, .requests = requests, .done = [promise](auto outcome) {
             promise->set_value(std::move(outcome));
           }});
      Work work;
      const Answers expected = Answer(*reference, *library, question, requests, nullptr, work);
      EXPECT_TRUE(std::get<Answers>(future.get()).results == expected.results);
    }
  };
  const std::jthread best(ask, Question{});
  const std::jthread rivals(ask, Question{.k = 3, .distinct = true, .labelled = true});

  for (unsigned step = 0; step < 24; ++step) {
    const int before = answered;
    const auto first = static_cast<std::uint32_t>(std::get<std::uint64_t>(
        Do("book", change::Add{SomeRecords(130, step), std::vector<std::string>(130, std::to_string(step % 5))})));
    Send("book", change::Remove{{first, first / 2, step}});
    Send("book", change::Learn{SomeRecords(3, step + 1)});
    if (step % 7 == 0) Send("book", change::Remodel{Model::Parse(step % 2 == 0 ? "cell='squared'" : "cell='hamming'")});
    Do("book", change::Relabel{{{first + 1, "other"}}});
    if (step == 12) Do("book", change::Restore{first_version, true});
    while (answered == before) std::this_thread::yield();
  }
}

TEST_F(UnderLoad, SegmentsAreMergedInTheBackground) {
  Make("book", 0);
  Snapshot expected = *catalog->Get("book");
  for (unsigned step = 0; step < 12; ++step) {
    Do("book", change::Add{SomeRecords(300, step)});
    expected.Add(SomeRecords(300, step));
  }
  while (catalog->Get("book")->WantsMerge()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_LE(catalog->Get("book")->Parts().size(), 2U);
  EXPECT_TRUE(ContentsOf(*catalog->Get("book")) == ContentsOf(expected));
}

// Stands still in Prepare, once, for a segment of a given size.
class SlowToPrepare final : public Backend {
 public:
  explicit SlowToPrepare(std::uint32_t size) : size_(size) {}

  [[nodiscard]] std::string_view Name() const override { return "slow"; }
  [[nodiscard]] std::string Variant(const Model& /*model*/) const override { return "slow"; }
  void Best(const Scan&, const Ranking&, std::span<Result>, Work&) override {}
  bool Below(const Scan&, std::size_t, std::vector<Match>&, Work&) override { return true; }

  void Prepare(const Model& /*model*/, const Segment& segment) override {
    if (segment.Size() == size_ && !entered.exchange(true)) {
      entered.notify_all();
      released.wait(false);
    }
    largest = std::max(largest.load(), segment.Size());
  }

  void Release() {
    released = true;
    released.notify_all();
  }

  std::atomic<bool> entered = false;
  std::atomic<bool> released = false;
  std::atomic<std::uint32_t> largest = 0;

 private:
  std::uint32_t size_;
};

TEST_F(UnderLoad, AMergeOfAReplacedLibraryIsThrownAway) {
  Snapshot other(Model::Default(), "");
  other.Add(SomeRecords(600, 9));
  catalog.reset();
  auto& slow = static_cast<SlowToPrepare&>(*(backend = std::make_unique<SlowToPrepare>(600)));
  Reopen();
  Make("book", 300);
  Do("book", change::Add{SomeRecords(300, 2)});
  slow.entered.wait(false);
  Do("book", change::Restore{PagesOf(other), true});
  Make("later", 700);
  slow.Release();
  // By the time the later library has its turn the merge has been delivered, and the writer takes merges first.
  while (slow.largest < 700) std::this_thread::yield();
  Do("later", change::Drop{});
  EXPECT_TRUE(ContentsOf(*catalog->Get("book")) == ContentsOf(other));
}

TEST_F(UnderLoad, QuestionsAndChangesDoNotWaitForPreparation) {
  Make("book", 600);
  catalog.reset();
  auto& slow = static_cast<SlowToPrepare&>(*(backend = std::make_unique<SlowToPrepare>(600)));
  Reopen();
  slow.entered.wait(false);
  Do("book", change::Add{SomeRecords(1, 2)});
  const auto hold = HoldWriter();
  EXPECT_EQ(catalog->Get("book")->Size(), 601U);
  EXPECT_FALSE(catalog->Prepared());
  slow.Release();
  while (!catalog->Prepared()) std::this_thread::yield();
}

}  // namespace
}  // namespace glyphd
