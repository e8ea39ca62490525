#include "ocr/formats/pdf_font.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>

namespace glyphd::reader {
namespace {

// TrueType is made of big-endian numbers of 16 bits. One of 32 is written here as two.
std::string Shorts(std::initializer_list<int> numbers) {
  std::string bytes;
  for (const int number : numbers) bytes += {static_cast<char>(number >> 8), static_cast<char>(number)};
  return bytes;
}

std::string Long(std::uint32_t number) {
  return Shorts({static_cast<int>(number >> 16), static_cast<int>(number & 0xFFFF)});
}

std::uint32_t Checksum(std::string_view bytes) {
  std::uint32_t sum = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at)
    sum += std::uint32_t{static_cast<std::uint8_t>(bytes[at])} << (24 - at % 4 * 8);
  return sum;
}

std::string JoinTables(const std::map<std::string_view, std::string>& tables) {
  constexpr std::uint32_t kWholeFileChecksum = 0xB1B0AFBA;
  const int count = static_cast<int>(tables.size());
  const int power = std::bit_width(tables.size()) - 1;
  std::string file = Shorts({1, 0, count, 16 << power, power, 16 * count - (16 << power)});
  std::string data;
  std::size_t head = 0;
  for (const auto& [name, table] : tables) {
    const std::size_t offset = 12 + 16 * tables.size() + data.size();
    if (name == "head") head = offset;
    file += std::string(name) + Long(Checksum(table)) + Long(offset) + Long(table.size());
    data += table + std::string(-table.size() % 4, '\0');
  }
  file += data;
  return file.replace(head + 8, 4, Long(kWholeFileChecksum - Checksum(file)));
}

}  // namespace

std::string BlankFont::Encode(std::u32string_view text) {
  constexpr std::size_t kMostCodes = 0xFFFE;
  std::string hex = "<";
  for (const char32_t character : text) {
    const bool fits = codes_.size() < kMostCodes || codes_.contains(character);
    hex += fmt::format("{:04X}", codes_.try_emplace(fits ? character : kReplacement, codes_.size() + 1).first->second);
  }
  return hex + '>';
}

// Glyph 0 is empty. Glyph 1 is a stroke of no width from corner to corner, which gives viewers a box to select.
std::string BlankFont::TrueTypeFile() {
  constexpr int kOnCurveTwice = 0x0101;
  const std::string box = Shorts({0, kDescent, kWidth, kAscent});
  const std::string glyph = Shorts({1}) + box + Shorts({1, 0, kOnCurveTwice, 0, kWidth, kDescent, kAscent - kDescent});
  const auto zeros = [](std::size_t bytes) { return std::string(bytes, '\0'); };
  return JoinTables({
      // A map for Windows, which holds only its closing range
      {"cmap", Shorts({0, 1, 3, 1, 0, 12, 4, 24, 0, 2, 2, 0, 0, 0xFFFF, 0, 0xFFFF, 1, 0})},
      {"glyf", glyph},
      // Versions, checksum, magic number, flags and units; two dates; the box; style, and short offsets
      {"head", Shorts({1, 0, 1, 0, 0, 0, 0x5F0F, 0x3CF5, 3, 1000}) + zeros(16) + box + Shorts({0, 8, 2, 0, 0})},
      {"hhea", Shorts({1, 0, kAscent, kDescent, 0, kWidth, 0, 0, kWidth, 1}) + zeros(14) + Shorts({2})},
      {"hmtx", Shorts({kWidth, 0, kWidth, 0})},
      {"loca", Shorts({0, 0, static_cast<int>(glyph.size() / 2)})},
      // Two glyphs, of at most two points in one contour
      {"maxp", Shorts({1, 0, 2, 2, 1, 0, 0, 1}) + zeros(16)},
      {"name", Shorts({0, 0, 6})},
      {"post", Shorts({3, 0}) + zeros(28)},
  });
}

std::string BlankFont::GlyphMap() const {
  std::string glyphs = Shorts({0});
  for (std::size_t code = 0; code < codes_.size(); ++code) glyphs += Shorts({1});
  return glyphs;
}

std::string BlankFont::UnicodeMap() const {
  constexpr std::size_t kMostInABlock = 100;
  std::string map =
      "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
      "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def\n"
      "/CMapName /Adobe-Identity-UCS def /CMapType 2 def\n"
      "1 begincodespacerange <0000> <FFFF> endcodespacerange\n";
  auto next = codes_.begin();
  for (std::size_t done = 0; done < codes_.size(); done += kMostInABlock) {
    const std::size_t count = std::min(kMostInABlock, codes_.size() - done);
    map += fmt::format("{} beginbfchar\n", count);
    for (std::size_t each = 0; each < count; ++each, ++next) {
      const std::uint32_t point = next->first;
      map += point <= 0xFFFF ? fmt::format("<{:04X}> <{:04X}>\n", next->second, point)
                             : fmt::format("<{:04X}> <{:04X}{:04X}>\n", next->second, 0xD7C0 + (point >> 10),
                                           0xDC00 + (point & 0x3FF));
    }
    map += "endbfchar\n";
  }
  return map + "endcmap CMapName currentdict /CMap defineresource pop end end\n";
}

}  // namespace glyphd::reader
