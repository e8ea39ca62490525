// Read, Learn and Write, on a Matcher in this process.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <atomic>
#include <utility>

#include "glyphd/matcher.h"
#include "glyphd/reader.h"
#include "ocr/image/font.h"
#include "ocr/image/picture.h"
#include "tests/ocr/formats/folder.h"

namespace {
std::atomic<int> files_looked_at = 0;
}

// Stands before the C library's, to count its calls.
extern "C" int stat(const char* path, struct stat* status) noexcept {  // NOLINT(readability-identifier-naming)
  static const auto next = reinterpret_cast<int (*)(const char*, struct stat*)>(dlsym(RTLD_NEXT, "stat"));
  ++files_looked_at;
  return next(path, status);
}

namespace glyphd::reader {
namespace {

constexpr std::string_view kText =
    "the miller sent his three sons north\ninto the old lands and told them so\n"
    "as the sun rose on the hill and the\nmist lifted from the little old mill\n";

Picture Print(std::string_view text) {
  Font font("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", 32);
  Picture page{760, 260, std::vector<std::uint8_t>(760 * 260, 255)};
  int x = 40;
  int baseline = 60;
  for (const char letter : text) {
    if (letter == '\n') {
      x = 40;
      baseline += 48;
      continue;
    }
    const FontGlyph glyph = *font.Draw(letter);
    for (int row = 0; row < glyph.picture.height; ++row) {
      std::copy_n(&glyph.picture.pixels[row * glyph.picture.width], glyph.picture.width,
                  &page.pixels[(baseline - glyph.top + row) * page.width + x + glyph.left]);
    }
    x += static_cast<int>(glyph.advance) + 2;
  }
  return page;
}

// Calls a function before each change.
class Overtaken final : public Library {
 public:
  Overtaken(Matcher& matcher, std::function<void()> before) : own_(LibraryOf(matcher)), before_(std::move(before)) {}

  std::unique_ptr<Version> Pin() override { return own_->Pin(); }
  void Amend(const Amendment& amendment) override {
    before_();
    own_->Amend(amendment);
  }

 private:
  std::unique_ptr<Library> own_;
  std::function<void()> before_;
};

struct Drivers : testing::Test {
  Picture picture = Print(kText);
  Input page{.pixels = {picture.pixels, picture.width, picture.height}, .text = std::string(kText)};
  Matcher matcher{{.backend = "host"}};
  std::unique_ptr<Library> library = LibraryOf(matcher);
};

TEST_F(Drivers, ReadWhatTheyLearntAndGoOnPastABadFile) {
  Learn(*library, {page});
  const std::vector<Page> pages = Read(*library, {{.file = "absent.png"}, page});
  ASSERT_EQ(pages.size(), 2U);
  EXPECT_TRUE(pages[0].error.starts_with("absent.png: "));
  EXPECT_EQ(pages[1].Text(), kText);
  EXPECT_EQ(pages[1].checked->errors, 0U);
}

TEST_F(Drivers, LearnAgainFromTheVersionThatAnotherWriterLeft) {
  int changes = 0;
  Overtaken overtaken(matcher, [&] {
    if (changes++ == 0) Learn(*library, {page});
  });
  const LearntPage learnt = Learn(overtaken, {page})[0];
  EXPECT_EQ(changes, 2);
  EXPECT_EQ(learnt.removed, learnt.first_id);
  EXPECT_GT(learnt.removed, 0U);
  EXPECT_EQ(matcher.Describe().size, learnt.added);
}

TEST_F(Drivers, LeaveTheLibraryAsItWasIfItsChangeFails) {
  Learn(*library, {page});
  const std::string before = matcher.Describe().revision;
  Overtaken full(matcher, [] { throw Error(ErrorKind::kStorage, "the disk is full"); });
  EXPECT_THROW(Learn(full, {page}), Error);
  EXPECT_EQ(matcher.Describe().revision, before);
}

TEST_F(Drivers, RefuseALibraryOfAnotherEncoder) {
  Matcher other({.encoder = "mine", .backend = "host"});
  EXPECT_THROW(Learn(*LibraryOf(other), {page}), Error);
  EXPECT_EQ(other.Describe().size, 0U);
}

using Writing = InAFolder;

TEST_F(Writing, LooksAtTenTimesAsManyFilesForTenTimesThePages) {
  const auto looks_to_write_again = [&](int count) {
    const std::filesystem::path output = folder_ / std::to_string(count);
    std::vector<Page> pages(count);
    for (int at = 0; at < count; ++at) pages[at].source = Save(output / (std::to_string(at) + ".png"));
    Write(pages, output, {.format = "hocr"});
    files_looked_at = 0;
    Write(pages, output, {.format = "hocr"});
    return files_looked_at.load();
  };
  const int few = looks_to_write_again(20);
  EXPECT_GT(few, 20);
  EXPECT_LT(looks_to_write_again(200), 11 * few);
}

}  // namespace
}  // namespace glyphd::reader
