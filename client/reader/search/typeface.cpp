#include "client/reader/search/typeface.h"

#include <algorithm>

namespace glyphd::reader {
namespace {

Spelling SpellingOf(std::span<const PageNote> notes) {
  constexpr std::size_t kMostBytes = 500'000;  // More would add little, and slow every start
  std::string text;
  for (const PageNote& note : notes) {
    if (!note.text.empty() && text.size() < kMostBytes) text += ' ' + note.text;
  }
  return Spelling(Composed(text));
}

Letter LetterWith(const std::string& label, const Spelling& spelling, const Spacing& spacing) {
  Letter letter{.label = label, .bearings = spacing.Of(label)};
  const std::u32string characters = label == kNotALetter || label == " " ? U"" : Composed(label);
  for (const char32_t character : characters) {
    const CharacterKind kind = KindOf(character);
    if (letter.symbols.empty()) letter.first_kind = kind;
    if (kind != CharacterKind::kMark) letter.last_kind = kind;
    letter.digits += kind == CharacterKind::kDigit;
    letter.symbols.push_back(spelling.SymbolOf(character));
  }
  letter.hyphen = characters.size() == 1 && IsHyphen(characters[0]);
  return letter;
}

}  // namespace

Typeface::Typeface(std::span<const Library::Entry> entries, std::span<const PageNote> notes)
    : spelling_(SpellingOf(notes)) {
  std::vector<GapCount> gaps;
  for (const PageNote& note : notes) gaps.insert(gaps.end(), note.gaps.begin(), note.gaps.end());
  const Spacing spacing(gaps);
  std::map<std::string, int> numbers;
  entries_.reserve(entries.size());
  for (const Library::Entry& entry : entries) {
    const auto [number, is_new] = numbers.try_emplace(entry.label, letters_.size());
    if (is_new) letters_.push_back(LetterWith(entry.label, spelling_, spacing));
    entries_.push_back({entry.id, number->second, entry.record});
  }
  std::ranges::sort(entries_, {}, &Entry::id);
}

const Typeface::Entry* Typeface::Find(std::uint32_t id) const {
  if (id < entries_.size() && entries_[id].id == id) return &entries_[id];
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace glyphd::reader
