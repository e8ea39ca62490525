// What the reader needs to know of characters.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace glyphd {

enum class CharacterKind : std::uint8_t {
  kSpace,
  kLower,
  kUpper,
  kOtherLetter,
  kDigit,
  kMark,
  kOpening,
  kClosing,
  kPunctuation
};

CharacterKind KindOf(char32_t character);
inline bool IsLetter(CharacterKind kind) {
  return kind >= CharacterKind::kLower && kind <= CharacterKind::kOtherLetter;
}
bool IsHyphen(char32_t character);
bool IsDash(char32_t character);  // Of any length
char32_t LowerCase(char32_t character);

// In the composed form (NFC), without the characters that never print. Throws Error (kInvalid) unless it is UTF-8,
// and for a run of combining marks that no script has.
std::u32string Composed(std::string_view text);
std::string Utf8Of(char32_t character);
// The accents, breathings and dots that stand above a single letter, as combining characters.
std::string AccentsOf(std::string_view letter);

}  // namespace glyphd
