#include "ocr/base/unicode.h"

#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "ocr/base/refuse.h"

namespace glyphd::reader {

CharacterKind KindOf(char32_t character) {
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(character))) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return CharacterKind::kSpace;
    case UTF8PROC_CATEGORY_LL:
      return CharacterKind::kLower;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
      return CharacterKind::kUpper;
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_CO:
      return CharacterKind::kOtherLetter;
    case UTF8PROC_CATEGORY_ND:
      return CharacterKind::kDigit;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_ME:
      return CharacterKind::kMark;
    case UTF8PROC_CATEGORY_PS:
      return CharacterKind::kOpening;
    case UTF8PROC_CATEGORY_PE:
      return CharacterKind::kClosing;
    default:
      return CharacterKind::kPunctuation;
  }
}

bool IsHyphen(char32_t character) {
  return std::u32string_view(U"-\u2010\u2E17\u00AC").find(character) != std::u32string_view::npos;
}

bool IsDash(char32_t character) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(character)) == UTF8PROC_CATEGORY_PD;
}

char32_t LowerCase(char32_t character) { return utf8proc_tolower(static_cast<utf8proc_int32_t>(character)); }

std::u32string Composed(std::string_view text) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned(bytes, &std::free);
  if (size < 0) RefuseInput("the text is not UTF-8: {}", utf8proc_errmsg(size));
  std::u32string characters;
  for (utf8proc_ssize_t at = 0; at < size;) {
    utf8proc_int32_t character = 0;
    at += utf8proc_iterate(bytes + at, size - at, &character);
    characters += static_cast<char32_t>(character);
  }
  return characters;
}

std::string Utf8Of(char32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.data(), bytes.data() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data())};
}

std::string AccentsOf(std::string_view letter) {
  constexpr int kAbove = 230;  // Unicode's combining class
  if (letter == "i" || letter == "j") return "\u0307";
  std::array<utf8proc_int32_t, 8> parts{};
  const utf8proc_ssize_t size = utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(letter.data()),
                                                   std::ssize(letter), parts.data(), parts.size(), UTF8PROC_DECOMPOSE);
  if (size > std::ssize(parts)) return "";
  std::string accents;
  for (utf8proc_ssize_t at = 1; at < size; ++at) {
    const int position = utf8proc_get_property(parts[at])->combining_class;
    if (position == 0) return "";
    if (position == kAbove) accents += Utf8Of(static_cast<char32_t>(parts[at]));
  }
  return accents;
}

}  // namespace glyphd::reader
