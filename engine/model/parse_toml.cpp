#include "engine/model/parse_toml.h"

#include <algorithm>

namespace glyphd {
namespace {

constexpr int kMaxTomlDepth = 8;

// The position of the last character of the string that opens at `start`, or past the text if it is never closed.
std::size_t EndOfTomlString(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const auto quotes_at = [&](std::size_t at) { return std::min(text.find_first_not_of(quote, at), text.size()) - at; };
  const std::size_t opening = text.substr(start).starts_with(quote == '"' ? R"(""")" : "'''") ? 3 : 1;
  for (std::size_t at = start + opening; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (text[at] == quote && (opening == 1 || quotes_at(at) >= 3)) {
      return opening == 1 ? at : at + quotes_at(at) - 1;
    }
  }
  return text.size();
}

}  // namespace

toml::table ParseToml(std::string_view text) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (letter == '"' || letter == '\'') at = EndOfTomlString(text, at);
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') --brackets;
    if (letter == '=' || letter == ',' || letter == '\n') dots = 0;
    if (letter == '.') ++dots;
    if (brackets > kMaxTomlDepth || dots >= kMaxTomlDepth) {
      const auto line = static_cast<toml::source_index>(1 + std::ranges::count(text.substr(0, at), '\n'));
      throw toml::parse_error("keys, arrays or tables are nested more than 8 deep", toml::source_position{line, 1});
    }
  }
  return toml::parse(text);
}

}  // namespace glyphd
