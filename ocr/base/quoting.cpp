#include "ocr/base/quoting.h"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>
#include <boost/nowide/utf/convert.hpp>

namespace glyphd {
namespace {

bool StartsAFormula(std::string_view text) {
  // Spreadsheets in East Asian locales take the full-width forms too.
  constexpr std::array<std::string_view, 11> kStarts = {"=",  "+",      "-",      "@",      "\t",    "\r",
                                                        "\n", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return text.starts_with(start); });
}

// Such as 007, 1.50, 1/2 and 1e3. A plain whole number comes back from a spreadsheet as it went in.
bool WouldBeRewritten(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kDigitsShownInFull = 11;
  if (text.size() < 2) return false;
  if (text.find_first_not_of(kDigits) == std::string_view::npos) {
    return text[0] == '0' || text.size() > kDigitsShownInFull;
  }
  for (const std::string_view word : {"true", "false"}) {
    if (boost::iequals(text, word)) return true;
  }
  return text.find_first_of("eE") != 0 && text.find_first_of(kDigits) != std::string_view::npos &&
         text.find_first_not_of("0123456789.,/:-+eE%$() ") == std::string_view::npos;
}

bool NeedsGuard(std::string_view text) {
  return text.starts_with('\'') || StartsAFormula(text) || WouldBeRewritten(text);
}

}  // namespace

std::string CsvField(std::string_view text) {
  std::string cell = NeedsGuard(text) ? "'" : "";
  cell += text;
  if (cell.find_first_of("\",; \t\r\n") == std::string::npos && cell.find("\u00A0") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string_view WithoutGuard(std::string_view cell) {
  return cell.starts_with('\'') && NeedsGuard(cell.substr(1)) ? cell.substr(1) : cell;
}

std::string JsonString(std::string_view text) {
  std::string json = boost::json::serialize(boost::json::string_view(ValidUtf8(text)));
  boost::replace_all(json, "<", "\\u003c");
  boost::replace_all(json, "\x7F", "\\u007f");
  return json;
}

std::string Printable(std::string_view text) {
  std::u32string characters = boost::nowide::utf::convert_string<char32_t>(text.data(), text.data() + text.size());
  const auto unprintable = [](char32_t each) {
    return each < ' ' || (each >= 0x7F && each < 0xA0) || (each & 0xFFFE) == 0xFFFE;
  };
  std::ranges::replace_if(characters, unprintable, U'\uFFFD');
  return boost::nowide::utf::convert_string<char>(characters.data(), characters.data() + characters.size());
}

std::string ValidUtf8(std::string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

}  // namespace glyphd
