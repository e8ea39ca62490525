// What the store relies on in the layers below it.
#include <numeric>

#include "proto/utf8.h"
#include "tests/engine/store/store_fixture.h"

namespace glyphd {
namespace {

TEST(Notes, AreFoundByNameAndPrefix) {
  Notes notes;
  notes.Set({{"page/1", "a"}, {"page/10", "b"}, {"page", "c"}, {"z", "d"}});
  const Notes before = notes;
  notes.Set({{"page/1", ""}, {"page/2", "e"}, {"z", "f"}, {"absent", ""}});
  EXPECT_EQ(notes.Find("page/1"), nullptr);
  EXPECT_EQ(notes.Find("z")->bytes, "f");
  ASSERT_EQ(notes.StartingWith("page/").size(), 2U);
  EXPECT_EQ(notes.StartingWith("page/")[1]->name, "page/2");
  EXPECT_EQ(before.Find("page/1")->bytes, "a");
}

TEST(Notes, AgreeWithAMapThroughRandomChanges) {
  std::mt19937 random(5);
  Notes notes;
  Notes::ByName expected;
  for (int step = 0; step < 2000; ++step) {
    const std::string name = std::to_string(random() % 300);
    const std::string bytes = random() % 3 == 0 ? "" : std::to_string(step);
    notes.Set({{name, bytes}});
    bytes.empty() ? void(expected.erase(name)) : void(expected[name] = bytes);
    const std::string prefix = name.substr(0, step % 3);
    std::vector<std::pair<const std::string, std::string>> found;
    for (const Note* note : notes.StartingWith(prefix)) found.emplace_back(note->name, note->bytes);
    ASSERT_EQ(found, decltype(found)(expected.lower_bound(prefix), expected.lower_bound(prefix + "~")));
  }
  Notes at_once;
  at_once.Set(expected);
  EXPECT_EQ(notes.Checksum(), at_once.Checksum());
}

TEST(Notes, PastALimitChangeNothing) {
  Notes notes;
  const auto refusal = [&](const Notes::ByName& changes) { return ErrorFrom([&] { notes.Set(changes); }); };
  for (const std::string& name : {std::string(), std::string("iF"), std::string("\xff"), std::string(256, 'b')}) {
    EXPECT_SAYS(refusal({{"a", "fine"}, {name, "x"}}), "ERR a note's name");
  }
  EXPECT_SAYS(refusal({{"a", std::string(kMaxNoteBytes + 1, 'x')}}), "LIMIT the bytes of a note");
  Notes::ByName many;
  for (std::size_t number = 0; number <= kMaxNotes; ++number) many[std::to_string(number)] = "x";
  EXPECT_SAYS(refusal(many), "LIMIT the number");
  EXPECT_TRUE(notes.Empty());
  for (std::size_t number = 0; number < kMaxBytesOfAllNotes / kMaxNoteBytes; ++number) {
    notes.Set({{std::to_string(number), std::string(kMaxNoteBytes, 'x')}});
  }
  EXPECT_SAYS(refusal({{"a", "x"}}), "LIMIT the bytes of all");
  EXPECT_EQ(refusal({{"a", "x"}, {"0", ""}}), "");
}

TEST(Segments, KeepToTheirLargestSizeAndStayFew) {
  constexpr std::size_t kLargest = 1000;
  Snapshot library(Model::Default(), "", kLargest);
  Snapshot unsplit(Model::Default(), "");
  std::mt19937 random(3);
  for (unsigned step = 0; step < 40; ++step) {
    const std::vector<Record> records = SomeRecords(1 + random() % (step % 8 == 0 ? 2500 : 400), step);
    std::vector<std::uint32_t> ids(step % 5 == 4 ? 600 : 0);
    std::iota(ids.begin(), ids.end(), random() % (library.NextId() + 1));
    for (Snapshot* each : {&library, &unsplit}) {
      each->Add(records);
      each->Remove(ids);
    }
    while (step % 3 == 0 && library.WantsMerge()) library.ApplyMerged(library.BuildMerged());
    for (const Part& part : library.Parts()) ASSERT_LE(part.GetSegment().Size(), kLargest);
  }
  EXPECT_TRUE(ContentsOf(library) == ContentsOf(unsplit));
  EXPECT_GT(library.Size(), 5 * kLargest);
  EXPECT_LE(library.Parts().size(), 2 * library.Size() / kLargest + 2);
}

TEST(Part, SaysWhichOfItsColumnsAreMade) {
  Snapshot library(Model::Default(), "");
  library.Add(SomeRecords(2, 1));
  EXPECT_EQ(library.Parts()[0].Groups(library.AllLabels()).words.size(), 2U);
  EXPECT_TRUE(library.Parts()[0].HasGroups());
  EXPECT_FALSE(library.Parts()[0].HasLabelled());
  library.Relabel({{{0, "a"}}});
  EXPECT_FALSE(library.Parts()[0].HasGroups());
}

TEST(Toml, IsRefusedWhenDeeplyNestedButNotForDotsInCommentsOrStrings) {
  const auto refusal = [](const std::string& text) { return ErrorFrom([&] { return Model::Parse(text); }); };
  std::string key = "a";
  std::string quoted_key = "a";
  for (int part = 0; part < 5000; ++part) {
    key += ".a";
    quoted_key += ".'=,#'";
  }
  for (const std::string& text :
       {key + "=1", "[" + key + "]", quoted_key + "=1", "a={" + key + "=1}", "a=" + std::string(9, '['),
        R"(a={b="""x"""",)" + key + "=1}", R"(a={b='\',c="\"",d="",)" + key + "=1}"}) {
    EXPECT_SAYS(refusal("cell = 'squared' # it's\n" + text),
                "line 2: not valid TOML: keys, arrays or tables are nested");
  }
  EXPECT_EQ(refusal("cell = 'squared' # " + key + std::string(20, '[')), "");
  EXPECT_SAYS(refusal("cell = '" + key + "'"), "cell must be");
}

TEST(Utf8, IsValidUpToTheFirstBadByte) {
  EXPECT_TRUE(IsUtf8(std::string("ſt\0𝔄", 8)));
  for (const std::string bad : {"\xC0\x80", "\xED\xA0\x80", "\xE2\x82", "\xF4\x90\x80\x80"}) {
    EXPECT_EQ(Utf8PrefixLength("ſ" + bad), 2U);
  }
}

}  // namespace
}  // namespace glyphd
