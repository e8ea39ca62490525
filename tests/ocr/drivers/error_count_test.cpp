#include "ocr/page/error_count.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace glyphd::reader {
namespace {

std::size_t PlainDistance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    for (std::size_t at = 1, diagonal = row[0]++; at < row.size(); ++at) {
      diagonal = std::exchange(row[at], std::min({diagonal + (other[at - 1] != letter), row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

std::string RandomLetters(std::mt19937& random, std::size_t count, unsigned kinds) {
  std::string letters(count, 'a');
  for (char& letter : letters) letter = static_cast<char>('a' + random() % kinds);
  return letters;
}

TEST(CountErrors, IsTheEditDistanceOfOneLineOfAnyLength) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string text = RandomLetters(random, 1 + random() % 200, 2 + round % 5);
    std::string read = text;
    for (unsigned edits = random() % 30; edits > 0; --edits) {
      read.replace(random() % read.size(), random() % 3, RandomLetters(random, 1 + random() % 2, 4));
    }
    ASSERT_EQ(CountErrors(read, text)->errors, PlainDistance(read, text)) << read << ' ' << text;
  }
}

TEST(CountErrors, CountsEveryExtraCharacterHoweverManyThereAre) {
  std::mt19937 random(2);
  const std::string text = RandomLetters(random, 50, 26) + '\n' + RandomLetters(random, 49, 26) + '\n';
  for (const std::size_t junk : {5, 11, 40, 400}) {
    const ErrorCount count = *CountErrors(text + std::string(junk, '#'), text);
    EXPECT_EQ(std::vector({count.errors, count.extra, count.missing}),
              std::vector<std::size_t>({junk + 1, junk + 1, 0}));
    EXPECT_EQ(count.length, 100U);
  }
}

TEST(CountErrors, DoesNotLetOneLineOfTheTranscriptionServeTwice) {
  EXPECT_EQ(CountErrors("the same line\nthe same line\n", "the same line")->errors, 14U);
}

TEST(CountErrors, HasNothingToSayOfAnEmptyTranscription) { EXPECT_FALSE(CountErrors("text", " \n")); }

}  // namespace
}  // namespace glyphd::reader
