#include "ocr/train/stand_ins.h"

#include <algorithm>

#include "ocr/base/unicode.h"
#include "ocr/train/centres.h"
#include "ocr/train/small_capitals.h"
#include "ocr/train/stand_in_letters.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kEnoughEntries = 12;
constexpr int kNearStandIn = 100;
constexpr double kLeastAlike = 0.6;

std::string LabelOf(char32_t character) {
  return character == U'ﬀ' ? "ff" : character == U'ﬁ' ? "fi" : character == U'ﬂ' ? "fl" : Utf8Of(character);
}

bool IsAmong(const StandInLetter& letter, std::u32string_view characters) {
  return characters.find(letter.character) != std::u32string_view::npos;
}

// Most of those of `characters` that the book has are nearest to the book's own.
bool IsLikeBook(int font, std::u32string_view characters, const Centres& book) {
  constexpr int kFewestLetters = 10;
  const CentreMatcher matcher(book);
  int tried = 0;
  int alike = 0;
  for (const StandInLetter& letter : StandInLetters()) {
    if (letter.font != font || letter.heavy || !IsAmong(letter, characters) || !book.contains(Utf8Of(letter.character)))
      continue;
    ++tried;
    alike += matcher.Entries()[matcher.Top({&letter.record, 1}, 1)[0].id].label == Utf8Of(letter.character);
  }
  return tried >= kFewestLetters && alike >= kLeastAlike * tried;
}

}  // namespace

void AddStandIns(std::span<const Library::Entry> earlier, std::span<PageEntries> pages) {
  PageEntries& last = pages.back();
  const auto all_entries = [&] {
    Centres all;
    const auto add = [&](const std::string& label, const Record& record) {
      all[label].push_back({record, Shape(record)});
    };
    for (const Library::Entry& entry : earlier) add(entry.label, entry.record);
    for (const PageEntries& page : pages) {
      for (std::size_t at = 0; at < page.records.size(); ++at) add(page.labels[at], page.records[at]);
    }
    return all;
  };
  const Centres book = all_entries();
  const auto add = [&](int font, std::u32string_view characters, bool even_if_common) {
    for (const StandInLetter& letter : StandInLetters()) {
      if (letter.font != font || !IsAmong(letter, characters)) continue;
      const std::string label = LabelOf(letter.character);
      const std::span<const Centre> own = book.contains(label) ? book.at(label) : std::span<const Centre>();
      const auto is_near = [shape = Shape(letter.record)](const Centre& each) {
        return shape.Score(each.shape) < kNearStandIn;
      };
      if ((!even_if_common && own.size() >= kEnoughEntries) || std::ranges::any_of(own, is_near)) continue;
      last.records.push_back(letter.record);
      last.labels.push_back(label);
    }
  };
  bool roman = false;
  for (int upright = 0; upright < kStandInFonts; upright += 2) {
    add(upright, kStandInMarks, false);
    for (const Alphabet& alphabet : kAlphabets) {
      const bool latin = &alphabet == kAlphabets.data();
      const bool alike = IsLikeBook(upright, alphabet.small, book) || IsLikeBook(upright + 1, alphabet.small, book);
      roman = roman || (latin && alike);
      for (const std::u32string_view characters : {alphabet.small, alphabet.others}) {
        if (alike) add(upright, characters, false);
        if (alike) add(upright + 1, characters, true);
      }
      // Books in Fraktur set foreign words in roman.
      if (latin && !alike && book.contains("e"))
        add(upright, std::u32string(alphabet.small).append(alphabet.others, 0, 26), true);
    }
  }
  if (roman) AddSmallCapitals(all_entries(), last);
}

}  // namespace glyphd::reader
