// Changes, merges and questions at once. CI also runs these under ThreadSanitizer.
#include <atomic>
#include <thread>

#include "tests/engine/store/store_fixture.h"

namespace glyphd {
namespace {

using UnderLoad = StoreTest;

TEST_F(UnderLoad, EveryVersionIsWholeAndStaysTheSame) {
  Make("book", 300);
  const std::vector<std::string> first_version = PagesOf(*catalog->Get("book"));
  std::atomic<int> answered = 0;

  const auto read = [&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++answered) {
      const auto library = catalog->Get("book");
      const auto contents = ContentsOf(*library);
      for (const Part& part : library->Parts()) {
        const Column& labelled = part.Labelled(library->AllLabels());
        const Column& groups = part.Groups(library->AllLabels());
        const std::vector<std::uint32_t>& ids = part.GetSegment().ids;
        for (std::uint32_t index = 0; index < ids.size(); ++index) {
          ASSERT_EQ(labelled.Test(index), !library->Label(ids[index]).empty());
          ASSERT_EQ(library->Label(ids[groups.words[index]]), library->Label(ids[index]));
        }
      }
      EXPECT_TRUE(ContentsOf(ReadDump(PagesOf(*library), 10'000)) == contents);
    }
  };
  const std::jthread one(read);
  const std::jthread another(read);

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
class SlowToPrepare {
 public:
  explicit SlowToPrepare(std::uint32_t size) : size_(size) {}

  void operator()(const Model& /*model*/, const Segment& segment) {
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
  SlowToPrepare slow(600);
  options.prepare = std::ref(slow);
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
  catalog.reset();
}

TEST_F(UnderLoad, QuestionsAndChangesDoNotWaitForPreparation) {
  Make("book", 600);
  catalog.reset();
  SlowToPrepare slow(600);
  options.prepare = std::ref(slow);
  Reopen();
  slow.entered.wait(false);
  Do("book", change::Add{SomeRecords(1, 2)});
  auto hold = HoldWriter();
  EXPECT_EQ(catalog->Get("book")->Size(), 601U);
  EXPECT_FALSE(catalog->Prepared());
  slow.Release();
  while (!catalog->Prepared()) std::this_thread::yield();
  hold.set_value();
  catalog.reset();
}

}  // namespace
}  // namespace glyphd
