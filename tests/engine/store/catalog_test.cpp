#include "tests/engine/store/store_fixture.h"

namespace glyphd {
namespace {

using CatalogTest = StoreTest;

TEST_F(CatalogTest, KeepsWhatRandomChangesMakeOfALibrary) {
  Make("book", 0);
  Snapshot expected = *catalog->Get("book");
  std::mt19937 random(7);
  for (unsigned step = 0; step < 80; ++step) {
    std::vector<std::uint32_t> ids(1 + random() % 400);
    const std::uint32_t first = random() % (expected.NextId() + 1);
    for (std::uint32_t offset = 0; offset < ids.size(); ++offset) ids[offset] = first + offset * (1 + step % 2);
    if (const unsigned kind = random() % 10; kind < 3) {
      const change::Add add{SomeRecords(ids.size(), step), std::vector<std::string>(step % 2 * ids.size(), "ſt")};
      EXPECT_EQ(std::get<std::uint64_t>(Do("book", add)), expected.Add(add.records, add.labels));
    } else if (kind < 5) {
      EXPECT_EQ(std::get<std::uint64_t>(Do("book", change::Remove{ids})), expected.Remove(ids).size());
    } else if (kind < 7) {
      change::Relabel relabel;
      for (const std::uint32_t id : ids) {
        if (expected.Find(id) != nullptr) relabel.labels.push_back({id, std::string(id % 3 * 127, 'x')});
      }
      Do("book", relabel);
      expected.Relabel(relabel.labels);
    } else if (kind < 9) {
      const change::Annotate annotate{
          {{"a", std::string(step % 3 * 5000, '\0')}, {"b", std::string(step % 2, '\xff')}}};
      Do("book", annotate);
      expected.Annotate(annotate.notes);
    } else {
      const auto model = Model::Parse(step % 2 == 0 ? "cell = 'absolute'  # as given" : "cell = 'hamming'");
      Do("book", change::Remodel{model});
      expected.Remodel(model);
    }
    if (step % 5 == 4) Reopen();
    ASSERT_TRUE(ContentsOf(*catalog->Get("book")) == ContentsOf(expected)) << "at step " << step;
  }
}

TEST_F(CatalogTest, NeverUsesAnIdAgain) {
  Make("book", 3);
  Do("book", change::Remove{{0, 1, 2}});
  Reopen();
  EXPECT_EQ(std::get<std::uint64_t>(Do("book", change::Add{SomeRecords(1, 2)})), 3U);
}

TEST_F(CatalogTest, ChangesThatWaitTogetherShareACommit) {
  Make("book", 0);
  const auto log_bytes = [&] { return std::filesystem::file_size(FileOf("book").string() + "-wal"); };
  Do("book", change::Add{SomeRecords(1, 0)});
  const auto one_commit = log_bytes();
  auto hold = HoldWriter();
  std::vector<std::future<Change::Outcome>> outcomes;
  outcomes.reserve(200);
  for (unsigned count = 0; count < 200; ++count) outcomes.push_back(Send("book", change::Add{SomeRecords(1, count)}));
  hold.set_value();
  for (std::uint64_t id = 1; auto& outcome : outcomes) EXPECT_EQ(std::get<std::uint64_t>(outcome.get()), id++);
  EXPECT_LT(log_bytes(), 10 * one_commit);
}

TEST_F(CatalogTest, ABadChangeInAGroupFailsAlone) {
  options.max_library_size = 6;
  Reopen();
  auto hold = HoldWriter();
  auto early = Send("book", change::Add{SomeRecords(1, 1)});
  Send("book", change::Create{Model::Default()});
  auto plain = Send("book", change::Add{SomeRecords(2, 1)});
  auto not_utf8 = Send("book", change::Add{SomeRecords(1, 2), {"\xff"}});
  auto labelled = Send("book", change::Add{SomeRecords(1, 3), {"a"}});
  auto too_many = Send("book", change::Add{SomeRecords(4, 4)});
  auto last = Send("book", change::Add{SomeRecords(3, 5)});
  auto uneven = Send("book", change::Add{SomeRecords(2, 6), {"a"}});
  hold.set_value();

  EXPECT_EQ(std::get<Error>(early.get()).Kind(), ErrorKind::kNoLibrary);
  EXPECT_EQ(std::get<std::uint64_t>(plain.get()), 0U);
  EXPECT_EQ(std::get<Error>(not_utf8.get()).Kind(), ErrorKind::kInvalid);
  EXPECT_EQ(std::get<std::uint64_t>(labelled.get()), 2U);
  EXPECT_SAYS(std::get<Error>(too_many.get()).what(), "max_library_size");
  EXPECT_EQ(std::get<std::uint64_t>(last.get()), 3U);
  EXPECT_SAYS(std::get<Error>(uneven.get()).what(), "one label per record");
  Reopen();
  EXPECT_EQ(catalog->Get("book")->Size(), 6U);
  EXPECT_EQ(catalog->Get("book")->Label(2), "a");
}

TEST_F(CatalogTest, PipelinedLearnsAnswerAsIfOneAtATime) {
  Make("apart", 0);
  Make("together", 0);
  std::vector<change::Learn> learns;
  for (unsigned step = 0; step < 30; ++step) {
    learns.push_back({SomeRecords(step % 4, step % 7), std::vector<std::string>(step % 2 * (step % 4), "a")});
    for (Record& record : learns.back().records) record.bound = 200;
  }
  std::vector<Change::Outcome> apart;
  std::vector<std::future<Change::Outcome>> together;
  apart.reserve(learns.size());
  together.reserve(learns.size());
  for (const change::Learn& learn : learns) apart.push_back(Do("apart", learn));
  auto hold = HoldWriter();
  for (const change::Learn& learn : learns) together.push_back(Send("together", learn));
  hold.set_value();
  for (std::size_t step = 0; step < learns.size(); ++step) {
    EXPECT_TRUE(std::get<Learned>(together[step].get()).results == std::get<Learned>(apart[step]).results);
  }
  Reopen();
  EXPECT_EQ(catalog->Get("together")->Size(), 21U);
  EXPECT_TRUE(ContentsOf(*catalog->Get("together")) == ContentsOf(*catalog->Get("apart")));
}

TEST_F(CatalogTest, ADroppedLibraryLeavesNothingToItsSuccessor) {
  Make("book", 600);
  auto hold = HoldWriter();
  Send("book", change::Add{SomeRecords(5, 2)});
  Send("book", change::Drop{});
  Send("book", change::Create{Model::Default()});
  Send("book", change::Add{SomeRecords(1, 3)});
  hold.set_value();
  Reopen();
  EXPECT_EQ(catalog->Get("book")->NextId(), 1U);
  Do("book", change::Drop{});
  EXPECT_TRUE(std::filesystem::is_empty(options.directory));
  EXPECT_SAYS(ErrorOf("book", change::Drop{}), "NOLIBRARY");
}

TEST_F(CatalogTest, AChangeWithAFingerprintNeedsThatVersion) {
  Make("book", 2);
  const std::string fingerprint = catalog->Get("book")->Fingerprint();
  EXPECT_EQ(ErrorOf("book", change::Remove{{0}}, fingerprint), "");
  EXPECT_SAYS(ErrorOf("book", change::Remove{{1}}, fingerprint), "CHANGED");
  EXPECT_EQ(catalog->Get("book")->Size(), 1U);
}

TEST_F(CatalogTest, ChecksNamesAndCountsLibraries) {
  for (const std::string& name : {std::string(), std::string(65, 'a'), std::string("a\0b", 3)}) {
    EXPECT_SAYS(ErrorOf(name, change::Create{Model::Default()}), "ERR a library's name");
  }
  for (const char* name : {".hidden", "../x", "a/b", "a b", "é"}) {
    EXPECT_SAYS(ErrorOf(name, change::Create{Model::Default()}), "ERR a library's name");
  }
  const std::vector<std::string> names = {"-", "A", "a", "a.sqlite", "a.sqlite-wal", std::string(64, 'z')};
  catalog->SetLimits(names.size(), 10);
  for (const std::string& name : names) Make(name, 1);
  EXPECT_SAYS(ErrorOf("a", change::Create{Model::Default()}), "already exists");
  EXPECT_SAYS(ErrorOf("more", change::Create{Model::Default()}), "max_libraries");
  Reopen();
  EXPECT_EQ(catalog->Names(), names);
}

TEST_F(CatalogTest, ManyLibrariesTakeFewDescriptors) {
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = descriptors();
  for (int library = 0; library < 40; ++library) Make(std::to_string(library), 1);
  EXPECT_LE(descriptors() - before, 32);
  Do("0", change::Add{SomeRecords(1, 2)});
  Reopen();
  EXPECT_EQ(catalog->Get("0")->Size(), 2U);
}

TEST_F(CatalogTest, RefusesADirectoryThatIsInUseOrIsAFile) {
  EXPECT_SAYS(ErrorFrom([&] { Catalog second(options); }), "in use by another glyphd");
  Make("book", 0);
  EXPECT_SAYS(ErrorFrom([&] { Catalog second({FileOf("book")}); }), "book.sqlite: Not a directory");
}

TEST_F(CatalogTest, RestoreReplacesALiveLibraryOnlyWhenAskedAndWhole) {
  Make("old", 900);
  Make("new", 300);
  Do("new", change::Remove{{299, 4}});
  Do("old", change::Annotate{{{"old", "1"}, {"both", "2"}}});
  Do("new", change::Annotate{{{"both", "3"}}});
  const auto before = catalog->Get("old");
  const std::vector<std::string> pages = PagesOf(*catalog->Get("new"), 4000);
  EXPECT_SAYS(ErrorOf("old", change::Restore{pages}), "already exists");
  EXPECT_SAYS(ErrorOf("old", change::Restore{{pages.begin(), pages.end() - 1}, true}), "ERR cannot restore");
  EXPECT_TRUE(ContentsOf(*catalog->Get("old")) == ContentsOf(*before));

  Do("old", change::Restore{pages, true});
  Do("copy", change::Restore{pages});
  EXPECT_EQ(before->Size(), 900U);
  Reopen();
  EXPECT_TRUE(ContentsOf(*catalog->Get("old")) == ContentsOf(*catalog->Get("new")));
  EXPECT_TRUE(ContentsOf(*catalog->Get("copy")) == ContentsOf(*catalog->Get("new")));
}

TEST_F(CatalogTest, TellsOfEveryModelEvenWithoutEntries) {
  std::vector<std::string> models;
  options.new_model = [&](const Model& model) { models.push_back(model.text); };
  Reopen();
  Do("book", change::Create{Model::Parse("cell = 'squared'")});
  Do("book", change::Remodel{Model::Parse("cell = 'hamming'")});
  Do("book", change::Annotate{{{"a", "b"}}});
  Do("book", change::Restore{PagesOf(Snapshot(Model::Parse("cell = 'absolute'"), "")), true});
  Reopen();
  catalog.reset();
  EXPECT_EQ(models, (std::vector<std::string>{"cell = 'squared'", "cell = 'hamming'", "cell = 'absolute'",
                                              "cell = 'absolute'"}));
}

TEST_F(CatalogTest, CanBeAskedWhileItIsLoading) {
  Make("a", 1);
  Make("b", 1);
  catalog.reset();
  std::promise<void> release;
  options.new_model = [go = release.get_future().share()](const Model&) { go.wait(); };
  catalog.emplace(options);
  auto added = Send("b", change::Add{SomeRecords(1, 2)});
  EXPECT_EQ(catalog->Names().size(), 2U);
  EXPECT_SAYS(ErrorFrom([&] { return catalog->Get("a"); }) + ErrorFrom([&] { return catalog->Get("b"); }), "BUSY");
  EXPECT_FALSE(catalog->Loaded() || catalog->Prepared());
  release.set_value();
  EXPECT_EQ(std::get<std::uint64_t>(added.get()), 1U);
  EXPECT_TRUE(catalog->Loaded());
}

TEST_F(CatalogTest, LeavesFreeingAVersionToTheWriter) {
  struct Witness {
    std::shared_ptr<void> when_freed;
  };
  Make("book", 300);
  std::promise<std::thread::id> freed_by;
  auto last = catalog->Get("book");
  last->Parts()[0].GetSegment().attachments.Get(AttachmentKey<Witness>(), [&] {
    return Witness{{nullptr, [&](void*) { freed_by.set_value(std::this_thread::get_id()); }}};
  });
  Do("book", change::Drop{});
  Do("other", change::Create{});  // By now the writer holds it no more
  last.reset();
  EXPECT_NE(freed_by.get_future().get(), std::this_thread::get_id());
}

}  // namespace
}  // namespace glyphd
