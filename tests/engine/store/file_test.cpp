#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "tests/engine/store/store_fixture.h"

namespace glyphd {
namespace {

class FileTest : public StoreTest {
 protected:
  FileTest() {
    Make("bad", 700);
    Make("good", 5);
    catalog.reset();
  }

  void Tamper(const char* sql) const {
    sqlite3* database = nullptr;
    ASSERT_EQ(sqlite3_open(FileOf("bad").c_str(), &database), SQLITE_OK);
    EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
  }

  void Overwrite(const std::string& bytes) const { std::ofstream(FileOf("bad"), std::ios::binary) << bytes; }

  void ExpectSetAside(const char* cause) {
    const std::string bytes = BytesOf(FileOf("bad"));
    Reopen();
    const std::string error = ErrorFrom([&] { return catalog->Get("bad"); });
    EXPECT_SAYS(error, "STORAGE cannot load " + FileOf("bad").string());
    EXPECT_SAYS(error, cause);
    for (const Action& action : {Action(change::Add{}), Action(change::Drop{}), Action(change::Create{}),
                                 Action(change::Restore{PagesOf(*catalog->Get("good")), true})}) {
      EXPECT_EQ(ErrorOf("bad", action), error);
    }
    EXPECT_EQ(catalog->Names(), (std::vector<std::string>{"bad", "good"}));
    EXPECT_EQ(ErrorOf("good", change::Add{SomeRecords(1, 2)}), "");
    catalog.reset();
    EXPECT_TRUE(BytesOf(FileOf("bad")) == bytes);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(options.directory), {}), 2);
  }
};

TEST_F(FileTest, ANewerFileIsLeftUntouched) {
  Tamper("PRAGMA user_version = 3");
  ExpectSetAside("format version 3");
}

TEST_F(FileTest, AnotherProgramsFileIsLeftUntouched) {
  Tamper("PRAGMA application_id = 0");
  ExpectSetAside("not a glyphd library");
  Overwrite("");
  ExpectSetAside("not a glyphd library");
  Overwrite(std::string(5000, 'x'));
  ExpectSetAside("not a database");
}

TEST_F(FileTest, ACutOffFileIsLeftUntouched) {
  std::filesystem::resize_file(FileOf("bad"), std::filesystem::file_size(FileOf("bad")) / 2);
  ExpectSetAside("malformed");
}

TEST_F(FileTest, RowsThatDisagreeAreFound) {
  const std::string whole = BytesOf(FileOf("bad"));
  for (const auto& [sql, cause] : {std::pair("DELETE FROM blocks WHERE number = 1", "holds 444 entries"),
                                   std::pair("UPDATE blocks SET number = 9 WHERE number = 2", "block 9"),
                                   std::pair("UPDATE blocks SET checksum = 0", "block 0"),
                                   std::pair("UPDATE state SET next_id = 701", "state is damaged"),
                                   std::pair("UPDATE model SET toml = 'cell = \"hamming\"'", "fingerprint"),
                                   std::pair("DELETE FROM model", "missing")}) {
    Overwrite(whole);
    Tamper(sql);
    ExpectSetAside(cause);
  }
}

TEST_F(FileTest, AFlippedBitIsFoundOrChangesNothing) {
  Reopen();
  const auto expected = ContentsOf(*catalog->Get("bad"));
  catalog.reset();
  const std::string whole = BytesOf(FileOf("bad"));
  std::size_t found = 0;
  for (std::size_t offset = 0; offset < whole.size(); offset += 1021) {
    std::string bytes = whole;
    bytes[offset] ^= 4;
    Overwrite(bytes);
    Reopen();
    found += ErrorFrom([&] { EXPECT_TRUE(ContentsOf(*catalog->Get("bad")) == expected) << offset; }).empty() ? 0 : 1;
    catalog.reset();
  }
  EXPECT_GT(found, 30U);
}

TEST_F(FileTest, ADamagedFilesLogIsLeftUntouchedToo) {
  Reopen();
  Do("bad", change::Add{SomeRecords(1, 2)});
  const std::string log_file = FileOf("bad").string() + "-wal";
  std::string bytes = BytesOf(FileOf("bad"));
  const std::string log = BytesOf(log_file);
  catalog.reset();
  bytes[bytes.find(reinterpret_cast<const char*>(SomeRecords(1, 1).data()), 0, 32)] ^= 1;
  Overwrite(bytes);
  std::ofstream(log_file, std::ios::binary) << log;

  Reopen();
  EXPECT_SAYS(ErrorFrom([&] { return catalog->Get("bad"); }), "block 0");
  catalog.reset();
  EXPECT_TRUE(BytesOf(FileOf("bad")) == bytes && BytesOf(log_file) == log);
}

TEST_F(FileTest, ANameIsFreeAgainOnceItsDamagedFileIsMovedAway) {
  Overwrite("damaged");
  Reopen();
  std::filesystem::rename(FileOf("bad"), options.directory / "bad.old");
  Do("bad", change::Restore{PagesOf(*catalog->Get("good"))});
  Reopen();
  EXPECT_EQ(catalog->Get("bad")->Size(), 5U);
}

TEST_F(FileTest, NothingIsAcknowledgedIntoAFileThatWasDeleted) {
  Reopen();
  Do("good", change::Add{SomeRecords(1, 2)});
  std::filesystem::remove(FileOf("good"));
  EXPECT_SAYS(ErrorOf("good", change::Add{SomeRecords(1, 3)}), "moved or deleted");
}

TEST_F(FileTest, AWriteThatDoesNotFitChangesNothing) {
  Reopen();
  const auto before = ContentsOf(*catalog->Get("good"));
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  rlimit roomy{};
  getrlimit(RLIMIT_FSIZE, &roomy);
  const rlimit tight{30'000, roomy.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string add = ErrorOf("good", change::Add{SomeRecords(3000, 2)});
  const std::string restore = ErrorOf("copy", change::Restore{PagesOf(*catalog->Get("bad"))});
  setrlimit(RLIMIT_FSIZE, &roomy);
  std::signal(SIGXFSZ, handler);

  EXPECT_SAYS(add, "STORAGE cannot write " + FileOf("good").string());
  EXPECT_SAYS(restore, "STORAGE cannot create " + FileOf("copy").string());
  EXPECT_TRUE(ContentsOf(*catalog->Get("good")) == before);
  EXPECT_EQ(std::get<std::uint64_t>(Do("good", change::Add{SomeRecords(1, 3)})), 5U);
  Reopen();
  EXPECT_EQ(catalog->Names(), (std::vector<std::string>{"bad", "good"}));
  EXPECT_EQ(catalog->Get("good")->Size(), 6U);
}

TEST_F(FileTest, ADamagedNoteIsFound) {
  Reopen();
  Do("bad", change::Annotate{{{"a", "1"}, {"b", "2"}}});
  catalog.reset();
  const std::string whole = BytesOf(FileOf("bad"));
  for (const char* sql :
       {"UPDATE notes SET bytes = '3'", "DELETE FROM notes WHERE name = 'a'", "PRAGMA user_version = 1"}) {
    Overwrite(whole);
    Tamper(sql);
    ExpectSetAside("damaged");
  }
}

TEST_F(FileTest, AFileThatAnotherProgramHasOpenIsLoadedOnceItIsClosed) {
  sqlite3* other = nullptr;
  ASSERT_EQ(sqlite3_open(FileOf("bad").c_str(), &other), SQLITE_OK);
  ASSERT_EQ(sqlite3_exec(other, "SELECT * FROM state", nullptr, nullptr, nullptr), SQLITE_OK);
  Reopen();
  EXPECT_SAYS(ErrorFrom([&] { return catalog->Get("bad"); }),
              "BUSY cannot load " + FileOf("bad").string() + ": another program has it open");
  EXPECT_SAYS(ErrorOf("bad", change::Drop{}), "another program has it open");
  EXPECT_EQ(ErrorOf("good", change::Add{SomeRecords(1, 2)}), "");
  sqlite3_close(other);
  while (ErrorFrom([&] { return catalog->Get("bad"); }).starts_with("BUSY"))
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(std::get<std::uint64_t>(Do("bad", change::Add{SomeRecords(1, 2)})), 700U);
}

// Root may write anywhere, so the test gives up that right for a while.
TEST_F(FileTest, OpensWhereNothingCanBeWrittenEvenWithTheLogOfACrash) {
  namespace fs = std::filesystem;
  Reopen();
  Do("good", change::Add{SomeRecords(1, 2)});
  const fs::path copy = options.directory / "100% read? #only";
  fs::create_directory(copy);
  for (const char* name : {"bad.sqlite", "good.sqlite", "good.sqlite-wal"}) {
    fs::copy(options.directory / name, copy);
    fs::permissions(copy / name, fs::perms(0444));
  }
  fs::permissions(copy, fs::perms(0555));
  fs::permissions(options.directory, fs::perms(0755));
  const uid_t user = geteuid();
  ASSERT_EQ(seteuid(user == 0 ? 65534 : user), 0);
  EXPECT_EQ(ErrorFrom([&] {
              const Catalog read_only({.directory = copy});
              read_only.WaitUntilLoaded();
              for (const char* name : {"bad", "good"})
                EXPECT_TRUE(ContentsOf(*read_only.Get(name)) == ContentsOf(*catalog->Get(name)));
            }),
            "");
  ASSERT_EQ(seteuid(user), 0);
  fs::permissions(copy, fs::perms(0755));
}

}  // namespace
}  // namespace glyphd
