// Replies from RESP2 or RESP3 bytes, however those are cut.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/commands.h"

namespace glyphd::client {

class ReplyParser {
 public:
  // Consumes `input` up to the end of the next reply, or whole if the reply goes on past it.
  // Throws Error (kConnection) for bytes that are not RESP; the parser is of no use after that.
  std::optional<Reply> Next(std::string_view& input);

 private:
  struct OpenArray {
    Reply array;
    std::size_t size;
  };

  // Each gives a value if it completed one.
  std::optional<Reply> ReadLine(std::string_view& input);
  std::optional<Reply> Interpret(std::string_view line);
  std::optional<Reply> ReadBulk(std::string_view& input);
  std::optional<Reply> Nest(Reply&& value);

  std::string line_;
  std::string bulk_;
  std::size_t bulk_left_ = 0;  // With its closing CRLF
  std::vector<OpenArray> open_;
};

}  // namespace glyphd::client
