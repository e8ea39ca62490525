#include "ocr/formats/pdf_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <boost/algorithm/string/replace.hpp>

#include "ocr/base/quoting.h"
#include "ocr/base/text.h"
#include "ocr/base/unicode.h"
#include "ocr/page/geometry.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {
namespace {

// Unicode's ligatures; then old letters; then what the Medieval Unicode Font Initiative, and OCR-D after it, put in
// the private use area.
constexpr std::array<std::pair<std::string_view, std::string_view>, 30> kTypedSpellings{
    {{"ﬀ", "ff"},       {"ﬁ", "fi"},      {"ﬂ", "fl"},      {"ﬃ", "ffi"},     {"ﬄ", "ffl"},     {"ﬅ", "st"},
     {"ﬆ", "st"},       {"ĳ", "ij"},      {"Ĳ", "IJ"},      {"ſ", "s"},       {"ꝛ", "r"},       {"a\u0364", "ä"},
     {"o\u0364", "ö"},  {"u\u0364", "ü"}, {"A\u0364", "Ä"}, {"O\u0364", "Ö"}, {"U\u0364", "Ü"}, {"⸗", "-"},
     {"\uE42C", "ä"},   {"\uE644", "ö"},  {"\uE72B", "ü"},  {"\uEADA", "st"}, {"\uEBA2", "si"}, {"\uEBA6", "ss"},
     {"\uEBA7", "ssi"}, {"\uEEC4", "ck"}, {"\uEEC5", "ct"}, {"\uEEDC", "tz"}, {"\uF4F9", "ll"}, {"\uF502", "ch"}}};

std::u32string LettersOf(const Word& word) { return DecodeUtf8(Printable(word.Text())); }

void Respell(Word& word, std::u32string_view letters) {
  word.characters.resize(1);
  word.characters[0].label = EncodeUtf8(letters);
}

// The hyphen stays before a capital or a digit, as in Saint-Denis, and where the library's spelling keeps it.
void JoinDividedWord(Line& line, Line* next) {
  std::u32string start = line.words.empty() ? U"" : LettersOf(line.words.back());
  if (start.size() < 2 || !IsHyphen(start.back()) || KindOf(start.end()[-2]) > CharacterKind::kMark) return;
  start.back() = U'-';
  if (next != nullptr) {
    const std::u32string rest = LettersOf(next->words.front());
    const CharacterKind kind = rest.empty() ? CharacterKind::kSpace : KindOf(rest[0]);
    if (IsLetter(kind) || kind == CharacterKind::kDigit) {
      const bool same_case = (kind == CharacterKind::kUpper) == (KindOf(start.end()[-2]) == CharacterKind::kUpper);
      if (line.end == LineEnd::kJoinWithoutHyphen || (line.end == LineEnd::kBreak && IsLetter(kind) && same_case))
        start.pop_back();
      start += rest;
      next->words.erase(next->words.begin());
    }
  }
  Respell(line.words.back(), start);
}

// Poppler takes words for one line only if their baselines are within half the font's size, so a line that is a little
// askew is made level, or nearly. A steeper one stays as it is, or its words would be selected in the wrong place.
std::vector<double> WordBaselines(const Line& line, double size) {
  constexpr double kLevelRise = 0.4;
  constexpr double kMostLevelledRise = 1.2;
  std::vector<double> depths;
  depths.reserve(line.words.size());
  for (const Word& word : line.words) depths.push_back(BaselineAt(line, (word.box.left + word.box.right) / 2.0));
  const auto [highest, lowest] = std::ranges::minmax(depths);
  const double rise = (lowest - highest) / size;
  if (rise > kMostLevelledRise) return depths;
  for (double& depth : depths)
    depth = std::lerp((highest + lowest) / 2, depth, rise <= kLevelRise ? 0 : kLevelRise / rise);
  return depths;
}

// Each word is stretched over its box, and the space after it over the gap.
void PutLine(std::string& content, const Line& line, int page_height, BlankFont& font) {
  constexpr double kSizeOfShortLetters = 0.48;
  const double size = std::max(line.text_size, 1.0F) / kSizeOfShortLetters;
  const auto put = [&](std::u32string_view text, int width) {
    const double natural = size * BlankFont::kWidth / 1000 * static_cast<double>(text.size());
    content += fmt::format("{:.2f} Tz{}Tj ", 100 * std::max(width, 1) / natural, font.Encode(text));
  };
  content += fmt::format("/Blank {:.1f} Tf\n", size);
  const std::vector<double> depths = WordBaselines(line, size);
  for (std::size_t at = 0; at < line.words.size(); ++at) {
    const Box& box = line.words[at].box;
    content += fmt::format("1 0 0 1 {} {:.0f} Tm ", box.left, page_height - depths[at]);
    put(LettersOf(line.words[at]), box.right - box.left);
    if (at + 1 < line.words.size()) put(U" ", line.words[at + 1].box.left - box.right);
    content += '\n';
  }
}

}  // namespace

Page WithoutWordsAt(Page page, std::span<const Box> visible) {
  constexpr int kLargestAlike = 5;  // In short letters. A watermark across the page hides nothing
  const auto size = [&](const Box& box) {
    return static_cast<float>(page.quarter_turns % 2 == 0 ? box.Height() : box.Width());
  };
  for (Region& region : page.regions) {
    for (Line& line : region.lines) {
      std::erase_if(line.words, [&](const Word& word) {
        double shared = 0;
        for (const Box& box : visible) {
          if (size(box) > kLargestAlike * line.text_size) continue;
          shared += static_cast<double>(std::max(box.OverlapX(word.box), 0)) * std::max(box.OverlapY(word.box), 0);
        }
        return 2 * shared > static_cast<double>(word.box.Width()) * word.box.Height();
      });
    }
  }
  SumUp(page);
  return page;
}

Page SpelledForSearch(Page page) {
  for (Region& region : page.regions) {
    for (Line& line : region.lines) {
      for (Word& word : line.typed ? std::span<Word>() : line.words) {
        std::string text = Printable(word.Text());
        for (const auto& [printed, typed] : kTypedSpellings) boost::replace_all(text, printed, typed);
        Respell(word, DecodeUtf8(text));
      }
    }
    for (std::size_t at = 0; at < region.lines.size(); ++at) {
      const bool runs_on =
          at + 1 < region.lines.size() && region.type != RegionType::kTable && !region.lines[at + 1].typed;
      if (!region.lines[at].typed) JoinDividedWord(region.lines[at], runs_on ? &region.lines[at + 1] : nullptr);
    }
    std::erase_if(region.lines, [](const Line& line) { return line.words.empty(); });
  }
  return page;
}

std::string TextLayerOf(const Page& page, BlankFont& font) {
  std::string content = "BT 3 Tr\n";
  for (const Region& region : page.regions) {
    for (const Line& line : region.lines) PutLine(content, line, page.height, font);
  }
  return content + "ET\n";
}

}  // namespace glyphd::reader
