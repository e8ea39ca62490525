// Builds text from pieces, fast enough for a line per glyph.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>

namespace glyphd {

inline void PutOne(std::string& text, std::string_view piece) { text += piece; }
inline void PutOne(std::string& text, char letter) { text += letter; }

template <std::integral Number>
void PutOne(std::string& text, Number number) {
  std::array<char, 24> digits;
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

// Appends strings, characters and whole numbers.
template <class... Pieces>
void Put(std::string& text, const Pieces&... pieces) {
  (PutOne(text, pieces), ...);
}

// From 0.000 to 1.000.
inline void PutShare(std::string& text, float share) {
  std::array<char, 8> digits;
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), share, std::chars_format::fixed, 3).ptr);
}

// Appends [a,b,c], where put_item(item) appends each.
template <class Items, class PutItem>
void PutList(std::string& text, const Items& items, PutItem put_item) {
  text += '[';
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += ',';
    first = false;
    put_item(item);
  }
  text += ']';
}

template <class Numbers>
void PutNumbers(std::string& text, const Numbers& numbers) {
  PutList(text, numbers, [&](auto number) { Put(text, number); });
}

}  // namespace glyphd
