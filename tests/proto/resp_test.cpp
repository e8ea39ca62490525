#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <random>
#include <string>
#include <vector>

#include "proto/hex.h"
#include "proto/resp_request.h"
#include "proto/resp_writer.h"

namespace glyphd {
namespace {

using Words = std::vector<std::string>;

constexpr FrameLimits kRoomy{.bytes = 1 << 24, .arguments = 1 << 16};

std::string Frame(const Words& words) {
  std::string frame = "*" + std::to_string(words.size()) + "\r\n";
  for (const std::string& word : words) frame += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  return frame;
}

// Returns where the bytes were put.
const char* Feed(RequestParser& parser, std::string_view& bytes, std::size_t most) {
  const std::span<char> space = parser.Space();
  const std::size_t size = bytes.copy(space.data(), std::min(space.size(), most));
  bytes.remove_prefix(size);
  parser.Filled(size);
  return space.data();
}

std::vector<Words> ParseInPieces(std::string_view bytes, std::size_t piece, FrameLimits limits = kRoomy) {
  RequestParser parser;
  std::vector<Words> commands;
  while (!bytes.empty()) {
    Feed(parser, bytes, piece);
    while (const Command* command = parser.Next(limits)) {
      commands.emplace_back();
      for (std::size_t index = 0; index < command->size(); ++index) commands.back().emplace_back((*command)[index]);
    }
  }
  return commands;
}

TEST(RequestParser, GivesTheSameCommandsHoweverTheBytesAreCut) {
  std::mt19937 random(1);
  std::vector<Words> commands(60);
  std::string bytes;
  for (Words& words : commands) {
    words.resize(1 + random() % (random() % 20 == 0 ? 3000 : 5));
    for (std::string& word : words) {
      word.resize(words.size() < 6 && random() % 10 == 0 ? 32760 + random() % 90000 : random() % 60);
      std::ranges::generate(word, [&random] { return "\r\n$*1x"[random() % 6]; });
    }
    bytes += Frame(words) + (random() % 4 == 0 ? "\r\n" : "");
  }
  for (const std::size_t piece : {1, 7, 4096, 33333, 1 << 20}) EXPECT_TRUE(ParseInPieces(bytes, piece) == commands);
}

TEST(RequestParser, SplitsAnInlineLineIntoWords) {
  const std::vector<Words> expected = {{"a", "b c", "", "it's", "A\n\"\\"}, {"o'clock", "\\n"}};
  for (const std::size_t piece : {1, 99}) {
    EXPECT_EQ(ParseInPieces(" a\t\"b c\" '' 'it\\'s' \"\\x41\\n\\\"\\\\\"\r\n\no'clock '\\n'\n", piece), expected);
  }
  EXPECT_THROW(ParseInPieces("\"a\"b\n", 9), Error);
}

TEST(RequestParser, AcceptsAFrameAtItsLimitAndRefusesALargerOneAtItsHeader) {
  const std::string frame = Frame({"ECHO", std::string(100, 'x')});
  EXPECT_EQ(ParseInPieces(frame, 999, {frame.size(), 2}).size(), 1);
  EXPECT_THROW(ParseInPieces(frame.substr(0, 20), 999, {frame.size() - 1, 2}), Error);
  EXPECT_THROW(ParseInPieces(frame.substr(0, 4), 999, {frame.size(), 1}), Error);
}

TEST(RequestParser, HandsOverLargeRecordsWhereTheyWereRead) {
  const std::string frame = Frame({std::string(48 * 1000, 'r')});
  std::string_view bytes = frame;
  RequestParser parser;
  Feed(parser, bytes, frame.find('r'));
  ASSERT_EQ(parser.Next(kRoomy), nullptr);
  const char* const target = Feed(parser, bytes, bytes.size());
  Feed(parser, bytes, bytes.size());
  std::vector<Record> records;
  parser.Next(kRoomy)->AppendRecords(0, records);
  EXPECT_EQ(records.size(), 1000);
  EXPECT_EQ(static_cast<const void*>(records.data()), target);
}

TEST(RequestParser, TakesAFrameAsAlikeOnlyIfItDiffersInNothingButTheNamedWords) {
  const std::string first = Frame({"ASK", "aaa", "IDS", "bbb", "END"});
  for (std::size_t place = 0; place < first.size(); ++place) {
    std::string both = first + first;
    both[first.size() + place] = '!';
    std::string_view bytes = both;
    RequestParser parser;
    Feed(parser, bytes, bytes.size());
    const Command& command = *parser.Next(kRoomy);
    const bool named = first[place] == 'a' || first[place] == 'b';
    ASSERT_EQ(parser.NextAlike(1, 3), named) << place;
    EXPECT_EQ(command[1] != "aaa" || command[3] != "bbb", named);
    EXPECT_FALSE(parser.NextAlike(1, 3));
  }
}

TEST(ReplyWriter, SpellsMapsAndNullsByProtocol) {
  ReplyWriter out;
  for (const Protocol protocol : {Protocol::kResp2, Protocol::kResp3}) {
    out.SetProtocol(protocol);
    out.Map(1);
    out.Bulk("");
    out.Null();
  }
  EXPECT_EQ(out.Bytes(), "*2\r\n$0\r\n\r\n$-1\r\n%1\r\n$0\r\n\r\n_\r\n");
}

TEST(ReplyWriter, KeepsAnErrorOnOneLine) {
  ReplyWriter out;
  out.Failure({ErrorKind::kLimit, "a\r\n+OK"});
  EXPECT_EQ(out.Bytes(), "-LIMIT a  +OK\r\n");
}

TEST(Hex, ReadsEveryDigitAndNothingElseAtEveryPlace) {
  for (std::size_t place = 0; place < 96; ++place) {
    for (int character = 0; character < 256; ++character) {
      std::string text(96, '7');
      text[place] = static_cast<char>(character);
      std::vector<Record> records;
      if (std::isxdigit(character) == 0) {
        if (place % 17 != 0) continue;
        EXPECT_THROW(AppendHexRecords(text, records), Error) << character;
        continue;
      }
      AppendHexRecords(text, records);
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(records.data());
      EXPECT_EQ(bytes[place / 2], std::stoi(text.substr(place / 2 * 2, 2), nullptr, 16));
    }
  }
}

TEST(Hex, AppendsWholeRecordsOrNothing) {
  std::vector<Record> records(1);
  AppendHexRecords("aB" + std::string(47, '0') + "\r\n" + std::string(47, '0'), records);
  EXPECT_THROW(AppendHexRecords(std::string(95, '0') + "g", records), Error);
  EXPECT_THROW(AppendHexRecords(std::string(95, '0') + " ", records), Error);
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[1].cells[0], 0xAB);
}

}  // namespace
}  // namespace glyphd
