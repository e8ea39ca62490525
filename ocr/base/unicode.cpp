#include "ocr/base/unicode.h"

#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd {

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
  constexpr int kMostMarks = 128;  // More than a label holds. Sorting them takes time by the square
  for (int marks = 0; const char32_t character : DecodeUtf8(text)) {
    const utf8proc_property_t& about = *utf8proc_get_property(static_cast<utf8proc_int32_t>(character));
    const bool mark = about.category >= UTF8PROC_CATEGORY_MN && about.category <= UTF8PROC_CATEGORY_ME;
    if (about.ignorable == 0) marks = mark ? marks + 1 : 0;
    if (marks > kMostMarks) RefuseInput("a letter is past the limit of {} combining marks", kMostMarks);
  }
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned(bytes, &std::free);
  if (size < 0) RefuseInput("the text cannot be normalised: {}", utf8proc_errmsg(size));
  return DecodeUtf8({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)});
}

std::string Utf8Of(char32_t character) { return EncodeUtf8({&character, 1}); }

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

}  // namespace glyphd
