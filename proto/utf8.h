// What counts as UTF-8: no overlong forms, no surrogates, nothing past U+10FFFF. A zero byte is valid.
#pragma once

#include <cstddef>
#include <string_view>

namespace glyphd {

// How many bytes at the start of `text` are whole, valid characters.
std::size_t Utf8PrefixLength(std::string_view text);

inline bool IsUtf8(std::string_view text) { return Utf8PrefixLength(text) == text.size(); }

}  // namespace glyphd
