#include <numeric>

#include "tests/engine/store/store_fixture.h"

namespace glyphd {
namespace {

Snapshot DumpedLibrary() {
  Snapshot library(Model::Parse("cell = 'absolute'"), "test");
  library.Add(SomeRecords(6, 1), std::vector<std::string>{"a", "", "ß", std::string(255, 'x'), "e", "f"});
  library.Remove(std::vector<std::uint32_t>{0, 5});
  return library;
}

Snapshot WithNotes(Snapshot library) {
  library.Annotate({{"a", std::string(700, '\0')}, {"b", "\xff"}, {std::string(255, 'c'), "text"}});
  return library;
}

std::string JoinedPages(const std::vector<std::string>& pages) {
  return std::accumulate(pages.begin(), pages.end(), std::string());
}

std::string RestoreError(const std::vector<std::string>& pieces, std::size_t max_entries = 100) {
  return ErrorFrom([&] { return ReadDump(pieces, max_entries); });
}

TEST(Dump, ComesBackTheSameAtAnyPageSizeAndHoweverItIsCut) {
  for (const Snapshot& library : {DumpedLibrary(), Snapshot(Model::Default(), ""), WithNotes(DumpedLibrary()),
                                  WithNotes(Snapshot(Model::Default(), ""))}) {
    for (const std::size_t page_bytes : {0, 150, 400, 100'000}) {
      const std::string dump = JoinedPages(PagesOf(library, page_bytes));
      std::vector<std::string> bytes = {""};
      for (const char byte : dump) bytes.emplace_back(1, byte);
      EXPECT_TRUE(ContentsOf(ReadDump({&dump, 1}, 4)) == ContentsOf(library));
      EXPECT_TRUE(ContentsOf(ReadDump(bytes, 4)) == ContentsOf(library));
    }
  }
}

TEST(Dump, PagesKeepToTheirSize) {
  const std::vector<std::string> pages = PagesOf(DumpedLibrary(), 340);
  EXPECT_EQ(pages.size(), 3U);
  for (const std::string& page : PagesOf(WithNotes(DumpedLibrary()), 340)) EXPECT_LE(page.size(), 340U);
}

TEST(Dump, IsRefusedWhenCutOffOrChangedAtAnyByte) {
  const std::string dump = JoinedPages(PagesOf(WithNotes(DumpedLibrary()), 400));
  for (std::size_t offset = 0; offset < dump.size(); ++offset) {
    std::string changed = dump;
    changed[offset] ^= 1;
    EXPECT_SAYS(RestoreError({changed}), "ERR cannot restore");
    EXPECT_SAYS(RestoreError({dump.substr(0, offset)}), "ERR cannot restore");
  }
}

TEST(Dump, IsRefusedWhenItsPagesAreShuffledOrFromTwoVersions) {
  Snapshot library = DumpedLibrary();
  std::vector<std::string> pages = PagesOf(library, 0);
  std::swap(pages[1], pages[2]);
  EXPECT_SAYS(RestoreError(pages), "out of order");
  library.Relabel(std::vector<Relabelling>{{4, "c"}});
  pages = PagesOf(DumpedLibrary(), 0);
  pages.back() = PagesOf(library, 0).back();
  EXPECT_SAYS(RestoreError(pages), "fingerprint");
}

TEST(Dump, SaysWhyItIsRefused) {
  std::string dump = JoinedPages(PagesOf(DumpedLibrary()));
  EXPECT_SAYS(RestoreError({dump}, 3), "LIMIT");
  EXPECT_SAYS(RestoreError({"\x93NUMPY"}), "not a glyphd dump");
  dump[8] = 3;
  EXPECT_SAYS(RestoreError({dump}), "format version 3");
}

}  // namespace
}  // namespace glyphd
