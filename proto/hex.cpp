#include "proto/hex.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr std::size_t kDigitsPerRecord = 2 * sizeof(Record);
constexpr std::uint8_t kHexSpace = 16;
constexpr std::uint8_t kNotHex = 32;

constexpr std::array<std::uint8_t, 256> kHexValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(kNotHex);
  for (std::uint8_t digit = 0; digit < 16; ++digit) {
    values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
  }
  values[' '] = values['\t'] = values['\r'] = values['\n'] = kHexSpace;
  return values;
}();

unsigned HexValue(char character) { return kHexValues[static_cast<unsigned char>(character)]; }

// Appends nothing, and returns false, unless `text` is whole records of digits alone.
bool AppendBareDigits(std::string_view text, std::vector<Record>& records) {
  if (text.size() % kDigitsPerRecord != 0) return false;
  const std::size_t before = records.size();
  records.resize(before + text.size() / kDigitsPerRecord);
  auto* bytes = reinterpret_cast<std::uint8_t*>(records.data() + before);
  using Characters = std::uint8_t __attribute__((vector_size(16)));
  using Pairs = std::uint16_t __attribute__((vector_size(16)));
  using Bytes = std::uint8_t __attribute__((vector_size(8)));
  Characters wrong{};
  for (std::size_t at = 0; at < text.size(); at += sizeof(Characters)) {
    Characters characters;
    std::memcpy(&characters, text.data() + at, sizeof(characters));
    // Unsigned subtraction wraps, so one comparison tests both ends of a range. Bit 5 makes a capital small.
    const auto digit = std::bit_cast<Characters>(characters - '0' < 10);
    const auto letter = std::bit_cast<Characters>((characters | 32) - 'a' < 6);
    wrong |= ~(digit | letter);
    const auto pairs = std::bit_cast<Pairs>((characters & 15) + (letter & 9));
    const auto decoded = __builtin_convertvector(pairs << 4 | pairs >> 8, Bytes);
    std::memcpy(bytes + at / 2, &decoded, sizeof(decoded));
  }
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(wrong);
  const bool sound = (halves[0] | halves[1]) == 0;
  if (!sound) records.resize(before);
  return sound;
}

// `text` without its white space.
std::string HexDigitsOf(std::string_view text) {
  std::string digits;
  for (std::size_t place = 0; place < text.size(); ++place) {
    const unsigned value = HexValue(text[place]);
    if (value == kNotHex) {
      throw Error(ErrorKind::kInvalid,
                  fmt::format("TEXT takes hexadecimal digits, but character {} is none", place + 1));
    }
    if (value != kHexSpace) digits += text[place];
  }
  return digits;
}

}  // namespace

void AppendHexRecords(std::string_view text, std::vector<Record>& records) {
  if (AppendBareDigits(text, records)) return;
  const std::string digits = HexDigitsOf(text);
  if (!AppendBareDigits(digits, records)) {
    throw Error(ErrorKind::kInvalid, fmt::format("with TEXT, a record is {} hexadecimal digits, but there are {}",
                                                 kDigitsPerRecord, digits.size()));
  }
}

std::string DecodeHex(std::string_view text) {
  const std::string digits = HexDigitsOf(text);
  if (digits.size() % 2 != 0) throw Error(ErrorKind::kInvalid, "with TEXT, a byte is two digits, but one is left over");
  std::string bytes(digits.size() / 2, '\0');
  for (std::size_t byte = 0; byte < bytes.size(); ++byte) {
    bytes[byte] = static_cast<char>(HexValue(digits[2 * byte]) << 4U | HexValue(digits[2 * byte + 1]));
  }
  return bytes;
}

bool IsHexRecords(std::string_view text) {
  const auto is_digit = [](char character) { return HexValue(character) < kHexSpace; };
  return std::ranges::none_of(text, [](char character) { return HexValue(character) == kNotHex; }) &&
         std::ranges::count_if(text, is_digit) % kDigitsPerRecord == 0;
}

}  // namespace glyphd
