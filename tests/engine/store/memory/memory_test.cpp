// Makes each allocation of a change fail in turn, in our code and in SQLite.
#include <sqlite3.h>

#include <atomic>

#include "tests/engine/store/store_fixture.h"

namespace {

std::atomic<long> allocations_left = -1;  // Negative: no limit
std::atomic<bool> stays_out = false;      // Whether the allocations after the first to fail do too
std::atomic<bool> ran_out = false;
thread_local bool is_test_thread = false;
sqlite3_mem_methods sqlite_memory;

bool MayAllocate() {
  if (is_test_thread || allocations_left < 0 || allocations_left-- > 0) return true;
  if (stays_out) allocations_left = 0;
  ran_out = true;
  return false;
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  if (void* memory = MayAllocate() ? std::malloc(size) : nullptr) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace glyphd {
namespace {

class OutOfMemory : public StoreTest {
 protected:
  static void SetUpTestSuite() {
    is_test_thread = true;
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory);
    sqlite3_mem_methods failing = sqlite_memory;
    failing.xMalloc = [](int size) { return MayAllocate() ? sqlite_memory.xMalloc(size) : nullptr; };
    failing.xRealloc = [](void* old, int size) { return MayAllocate() ? sqlite_memory.xRealloc(old, size) : nullptr; };
    ASSERT_EQ(sqlite3_config(SQLITE_CONFIG_MALLOC, &failing), SQLITE_OK);
  }

  // Of every library, as dumps.
  std::vector<std::vector<std::string>> Everything() {
    std::vector<std::vector<std::string>> dumps;
    for (const std::string& name : catalog->Names()) dumps.push_back(PagesOf(*catalog->Get(name)));
    return dumps;
  }

  // Gives the change a little more memory each time, until it succeeds.
  void Starve(const std::string& library, const Action& action) {
    const auto before = Everything();
    long allowed = 0;
    for (;; allowed += 1 + allowed / 40) {
      allocations_left = allowed;
      const std::string error = ErrorOf(library, action);
      allocations_left = -1;
      if (error.empty()) break;
      ASSERT_TRUE(error.starts_with("LIMIT out of memory")) << error << ", with " << allowed << " allocations";
      if (allowed % 4 == 0) Reopen();
      ASSERT_TRUE(Everything() == before) << "with " << allowed << " allocations";
    }
    const auto after = Everything();
    EXPECT_TRUE(allowed > 0 && after != before);
    Reopen();
    EXPECT_TRUE(Everything() == after);
  }
};

TEST_F(OutOfMemory, FailsAChangeWithAnErrorAndNoEffect) {
  for (const bool lasting : {false, true}) {
    stays_out = lasting;
    std::vector<Record> strangers = SomeRecords(140, 5);
    for (Record& record : strangers) record.bound = 1;
    Starve("book", change::Create{Model::Default()});
    Starve("book", change::Add{SomeRecords(300, 1), std::vector<std::string>(300, "a")});
    Starve("book", change::Learn{strangers});
    Starve("book", change::Remove{{1, 301}});
    Starve("book", change::Relabel{{{2, "b"}, {302, "c"}}});
    Starve("book", change::Annotate{{{"note", std::string(9000, 'x')}}});
    Starve("copy", change::Restore{PagesOf(*catalog->Get("book"))});
    Starve("book", change::Remodel{Model::Parse("cell = 'hamming'")});
    Starve("copy", change::Restore{PagesOf(*catalog->Get("book")), true});
    Starve("copy", change::Drop{});
    Starve("book", change::Drop{});
  }
}

TEST_F(OutOfMemory, OnlyPutsOffAMerge) {
  stays_out = true;
  ran_out = false;
  // The upkeep thread prepares the second segment just before it merges the two.
  options.prepare = [](const Model&, const Segment& segment) {
    if (segment.Size() == 600 && !ran_out) allocations_left = 0;
  };
  Reopen();
  Make("book", 300);
  Do("book", change::Add{SomeRecords(600, 2)});
  while (!ran_out) std::this_thread::yield();
  EXPECT_TRUE(catalog->Get("book")->WantsMerge());
  while (true) {
    allocations_left = -1;
    if (ErrorOf("book", change::Remove{{0}}).empty()) break;
  }
  while (catalog->Get("book")->WantsMerge()) std::this_thread::yield();
  EXPECT_EQ(catalog->Get("book")->Size(), 899U);
}

}  // namespace
}  // namespace glyphd
