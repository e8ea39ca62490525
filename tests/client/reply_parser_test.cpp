#include "client/core/reply_parser.h"

#include <gtest/gtest.h>

#include "client/core/address.h"
#include "glyphd/error.h"

namespace glyphd::client {
namespace {

std::string Shown(const Reply& reply) {
  if (reply.type == Reply::Type::kNull) return "null";
  if (reply.type == Reply::Type::kInteger) return std::to_string(reply.integer);
  if (reply.type != Reply::Type::kArray) return (reply.type == Reply::Type::kError ? "!" : "'") + reply.text;
  std::string text = "[";
  for (const Reply& item : reply.items) text += Shown(item) + ",";
  return text + "]";
}

std::string ParsedInPieces(std::string_view bytes, std::size_t piece) {
  ReplyParser parser;
  std::string shown;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    std::string_view input = bytes.substr(at, piece);
    while (const auto reply = parser.Next(input)) shown += Shown(*reply) + " ";
  }
  return shown;
}

TEST(ReplyParser, GivesTheSameRepliesHoweverTheBytesAreCut) {
  const std::string bytes =
      "+OK\r\n-BUSY later\r\n$4\r\na\r\nb\r\n*3\r\n*2\r\n:-7\r\n$-1\r\n*0\r\n$0\r\n\r\n%1\r\n+id\r\n_\r\n";
  for (std::size_t piece = 1; piece <= bytes.size(); ++piece) {
    EXPECT_EQ(ParsedInPieces(bytes, piece), "'OK !BUSY later 'a\r\nb [[-7,null,],[],',] ['id,null,] ") << piece;
  }
}

TEST(ReplyParser, RefusesWhatIsNotResp) {
  std::string deep;
  for (int level = 0; level < 100; ++level) deep += "*1\r\n";
  for (const std::string& bytes : std::vector<std::string>{"HTTP/1.1 400 Bad Request\r\n", ":1x\r\n", "+OK\n", "\r\n",
                                                           "$1\r\nab\r\n", std::string(100'000, '+'), deep}) {
    EXPECT_THROW(ParsedInPieces(bytes, 4096), Error) << bytes.substr(0, 20);
  }
}

TEST(ReplyParser, TakesNoMemoryOnTheWordOfAnAnnouncedSize) {
  EXPECT_EQ(ParsedInPieces("*9223372036854775807\r\n$9223372036854775807\r\nabc", 4096), "");
}

TEST(Address, IsAHostAndPortOrAPath) {
  EXPECT_EQ(Address::Parse("[::1]:7878").host, "::1");
  EXPECT_EQ(Address::Parse("localhost:65535").port, 65535);
  EXPECT_EQ(Address::Parse("/run/a:1").path, "/run/a:1");
  EXPECT_EQ(Address::Parse("glyphd.sock").path, "glyphd.sock");
  for (const char* bad : {"", ":1", "host:", "host:0", "host:65536", "host:1x", "redis://host:1"}) {
    EXPECT_THROW(Address::Parse(bad), Error) << bad;
  }
}

}  // namespace
}  // namespace glyphd::client
