#include "proto/resp_inline.h"

#include <algorithm>
#include <charconv>

#include "glyphd/error.h"

namespace glyphd {
namespace {

bool SeparatesWords(char character) { return character == ' ' || character == '\t' || character == '\r'; }

// `at` follows a backslash, and is moved past the escape.
char TakeEscape(char*& at, const char* end) {
  const char letter = *at++;
  unsigned char byte = 0;
  if (letter == 'x' && end - at >= 2 && std::from_chars(at, at + 2, byte, 16).ptr == at + 2) {
    at += 2;
    return static_cast<char>(byte);
  }
  return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
}

}  // namespace

std::optional<std::string_view> TakeInlineWord(std::span<char>& line) {
  char* const end = line.data() + line.size();
  char* const first = std::find_if_not(line.data(), end, SeparatesWords);
  if (first == end) return std::nullopt;
  const char quote = *first;
  if (quote != '"' && quote != '\'') {
    line = {std::find_if(first, end, SeparatesWords), end};
    return std::string_view(first, line.data());
  }
  char* written = first;
  char* at = first + 1;
  while (at != end && *at != quote) {
    const char character = *at++;
    const bool escapes = character == '\\' && at != end && (quote == '"' || *at == quote);
    *written++ = escapes ? TakeEscape(at, end) : character;
  }
  if (at == end || (at + 1 != end && !SeparatesWords(at[1]))) {
    throw Error(ErrorKind::kInvalid, "protocol error: a quoted word must end with its quote and then a space");
  }
  line = {at + 1, end};
  return std::string_view(first, written);
}

}  // namespace glyphd
