#include "proto/utf8.h"

#include <boost/nowide/utf/utf.hpp>

namespace glyphd {

std::size_t Utf8PrefixLength(std::string_view text) {
  namespace utf = boost::nowide::utf;
  for (const auto* next = text.begin(); next != text.end();) {
    const std::size_t length = next - text.begin();
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return length;
  }
  return text.size();
}

}  // namespace glyphd
