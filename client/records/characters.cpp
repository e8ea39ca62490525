#include <algorithm>
#include <vector>

#include "client/records/record_files.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd {
namespace {

constexpr char32_t kLastCharacter = 0x10FFFF;

char32_t TakeCharacter(std::u32string_view& text) {
  const std::size_t end = std::min(text.find_first_not_of(U"0123456789ABCDEFabcdef", 2), text.size());
  if (!text.starts_with(U"U+") || end < 6) {
    const char32_t character = text[0];
    text.remove_prefix(1);
    return character;
  }
  const std::string digits = EncodeUtf8(text.substr(2, end - 2));
  if (digits.size() > 6 || std::stoul(digits, nullptr, 16) > kLastCharacter) {
    RefuseInput("--characters: U+{} is past the last character, U+10FFFF", digits);
  }
  text.remove_prefix(end);
  if (text.starts_with(U",U+")) text.remove_prefix(1);
  return std::stoul(digits, nullptr, 16);
}

}  // namespace

std::u32string ParseCharacters(std::string_view choice) {
  const std::u32string decoded = DecodeUtf8(choice);
  std::u32string characters;
  std::vector<bool> taken(kLastCharacter + 1);
  for (std::u32string_view text = decoded; !text.empty();) {
    const char32_t first = TakeCharacter(text);
    char32_t last = first;
    if (text.size() > 1 && text[0] == U'-') {
      text.remove_prefix(1);
      last = TakeCharacter(text);
    }
    if (last < first) {
      RefuseInput("--characters: the range U+{:04X}-U+{:04X} runs backwards; for a dash itself, put it last",
                  static_cast<unsigned>(first), static_cast<unsigned>(last));
    }
    for (char32_t character = first; character <= last; ++character) {
      const bool surrogate = character >= 0xD800 && character <= 0xDFFF;
      if (!taken[character] && !surrogate) characters.push_back(character);
      taken[character] = true;
    }
  }
  return characters;
}

}  // namespace glyphd
