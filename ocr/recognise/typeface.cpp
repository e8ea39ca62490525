#include "ocr/recognise/typeface.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace glyphd::reader {
namespace {

constexpr int kFormReach = 300;
constexpr std::size_t kMostOfLabel = 200;
constexpr float kFewestOfLabel = 10;  // For a variation of its own,
constexpr float kPooledCount = 40;    // to which that of all letters adds as much as so many samples would

// The weights of three distances.
constexpr float kByScore = 0.3F;
constexpr float kByEntry = 0.3F;
constexpr float kByForm = 0.55F;
constexpr float kRareForm = 0.06F;

constexpr float kUnseenAccent = 16;

const Centre& NearestForm(const Letter& letter, const Record& record) {
  if (letter.forms.size() == 1) return letter.forms[0];
  const Shape shape(record);
  const Centre* nearest = nullptr;
  int least = 0;
  for (const Centre& form : letter.forms) {
    const int score = shape.Score(form.shape);
    if (nearest == nullptr || score < least) std::tie(nearest, least) = std::pair(&form, score);
  }
  return *nearest;
}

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
  letter.half_quote =
      characters.size() == 1 && std::u32string_view(U"'‘’,").find(characters[0]) != std::u32string::npos;
  letter.dash = !characters.empty() && IsDash(characters.back());
  return letter;
}

}  // namespace

Typeface::Typeface(std::span<const Library::Entry> entries, std::span<const PageNote> notes)
    : spelling_(SpellingOf(notes)) {
  std::vector<GapCount> gaps;
  std::int64_t joined_less_broken = 0;
  for (const PageNote& note : notes) {
    gaps.insert(gaps.end(), note.gaps.begin(), note.gaps.end());
    joined_less_broken += std::int64_t{note.words_joined} - note.words_broken;
  }
  joins_words_ = joined_less_broken > 1;
  const Spacing spacing(gaps);
  std::map<std::string, int> numbers;
  entries_.reserve(entries.size());
  for (const Library::Entry& entry : entries) {
    const auto [number, is_new] = numbers.try_emplace(entry.label, letters_.size());
    if (is_new) letters_.push_back(LetterWith(entry.label, spelling_, spacing));
    entries_.push_back({entry.id, number->second, entry.record});
  }
  std::ranges::sort(entries_, {}, &Entry::id);
  FindForms();
  FindAccents(notes);
}

void Typeface::FindAccents(std::span<const PageNote> notes) {
  constexpr std::size_t kMostOfKind = 60;
  std::map<std::string, std::vector<Record>> seen;
  for (const PageNote& note : notes) {
    for (const AccentShape& shape : note.accents) seen[shape.accents].push_back(shape.record);
  }
  std::map<std::string, int> kinds;
  for (Letter& letter : letters_) {
    const std::string accents = AccentsOf(letter.label);
    if (accents.empty()) continue;
    const auto [kind, is_new] = kinds.try_emplace(accents, accents_.size());
    letter.accents = kind->second;
    if (!is_new) continue;
    const std::vector<Record> some = Thinned(seen[accents], kMostOfKind);
    accents_.emplace_back(some.begin(), some.end());
  }
}

float Typeface::AccentMisfit(const Record& accent, const Letter& letter) const {
  const Shape shape(accent);
  const auto distance = [&](const std::vector<Shape>& kind) {
    int least = kLoosestBound;
    for (const Shape& each : kind) least = std::min(least, shape.Score(each));
    // What was seldom seen may look like much else.
    return std::min(std::sqrt(static_cast<float>(least)), kUnseenAccent + static_cast<float>(kind.size()));
  };
  const float own = distance(accents_[letter.accents]);
  float nearest = own;
  for (const std::vector<Shape>& kind : accents_) nearest = std::min(nearest, distance(kind));
  return own - nearest;
}

void Typeface::FindForms() {
  constexpr std::size_t kMostVariations = 256;
  std::vector<std::vector<Record>> records(letters_.size());
  for (const Entry& entry : entries_) records[entry.letter].push_back(entry.record);
  Scatter pooled;
  std::vector<Scatter> scatters;
  for (std::size_t at = 0; at < letters_.size(); ++at) {
    Letter& letter = letters_[at];
    const std::vector<Record> some = Thinned(records[at], kMostOfLabel);
    letter.forms = Cluster(some, kFormReach);
    if (letter.forms.size() == some.size()) continue;
    Scatter scatter;
    for (const Record& record : some) {
      if (const Centre& form = NearestForm(letter, record); form.count > 1)
        scatter.Add(Difference(record, form.record));
    }
    pooled.Add(scatter, 1);
    if (scatter.count < kFewestOfLabel || scatters.size() == kMostVariations) continue;
    scatters.push_back(scatter);
    letter.variation = static_cast<int>(scatters.size());
  }
  variations_.reserve(scatters.size() + 1);
  variations_.emplace_back(pooled);
  for (Scatter& scatter : scatters) {
    scatter.Add(pooled, kPooledCount / pooled.count);
    variations_.emplace_back(scatter);
  }
}

float Typeface::Distance(const Record& record, const Entry& entry, unsigned score) const {
  const Letter& letter = LetterOf(entry);
  const Variation& variation = variations_[letter.variation];
  const Centre& form = NearestForm(letter, record);
  const Features difference = Difference(record, entry.record);
  const float plain = std::sqrt(IsSmallMark(entry.record)
                                    ? std::inner_product(difference.begin(), difference.end(), difference.begin(), 0.0F)
                                    : static_cast<float>(score));
  const float distance = kByScore * plain + kByEntry * variation.Distance(difference) +
                         kByForm * variation.Distance(Difference(record, form.record));
  // Few impressions cover less of what a letter can look like.
  return distance * (1 - kRareForm / std::sqrt(static_cast<float>(form.count)));
}

const Typeface::Entry* Typeface::Find(std::uint32_t id) const {
  if (id < entries_.size() && entries_[id].id == id) return &entries_[id];
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace glyphd::reader
