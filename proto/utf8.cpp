#include "proto/utf8.h"

#include <boost/locale/utf.hpp>

namespace glyphd {

std::size_t Utf8PrefixLength(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const auto* next = text.begin(); next != text.end();) {
    const std::size_t length = next - text.begin();
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return length;
  }
  return text.size();
}

std::string MendUtf8(std::string_view text) {
  std::string mended;
  while (true) {
    const std::size_t length = Utf8PrefixLength(text);
    mended += text.substr(0, length);
    if (length == text.size()) return mended;
    mended += "\uFFFD";
    text.remove_prefix(length + 1);
  }
}

}  // namespace glyphd
