#include "ocr/recognise/spelling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ocr/base/unicode.h"

namespace glyphd::reader {
namespace {

constexpr float kDiscount = 0.85F;
constexpr float kPrior = 0.5F;
constexpr float kChanceOfUnseen = 0.01F;
constexpr float kMostSpelling = 9;
constexpr float kCaseWeight = 1.3F;  // Shapes say less of case than of which letter it is

// A few pages say nothing of which digit follows which, and typists mix their apostrophes.
char32_t Folded(char32_t character) {
  if (character == U'’') return U'\'';
  return KindOf(character) == CharacterKind::kDigit ? U'0' : LowerCase(character);
}

}  // namespace

Spelling::Spelling(std::u32string_view text) : grams_(1024) {
  // As if a few letters of any book had been seen already. See CaseSetting.
  decltype(case_costs_) counts{{{50, 0.1F}, {10, 1}, {0.5F, 5}, {1, 4}, {3, 2}, {10, 1}}};
  Context cased = 0;
  for (const char32_t character : text) {
    const char32_t folded = Folded(character);
    if (2 * characters_.size() < Mask(1) && symbols_.try_emplace(folded, 2 * characters_.size()).second) {
      characters_.push_back(folded);
      is_letter_.push_back(IsLetter(KindOf(folded)));
    }
    const Symbol cased_symbol = SymbolOf(character);
    if (is_letter_[cased_symbol / 2]) ++counts[CaseSetting(cased)][cased_symbol % 2];
    const Context context = WithoutCase(cased);
    const Context symbol = WithoutCase(cased_symbol);
    for (int length = kOrder - 1; length >= 0; --length) {
      const bool is_new = Insert((context & Mask(length)) << kBits | symbol, length + 1).count++ == 0;
      Gram& before = Insert(context & Mask(length), length);
      ++before.total;
      if (!is_new) break;
      ++before.followers;
    }
    cased = After(cased, cased_symbol);
  }
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const auto [small, capital] = counts[at];
    case_costs_[at] = {std::log(1 + capital / small), std::log(1 + small / capital)};
  }
}

// Within a word: after a small letter, one capital, or two. Before one: after a stop, a word in capitals, or else.
std::size_t Spelling::CaseSetting(Context context) const {
  const Context last = context & Mask(1);
  const Context earlier = context >> kBits & Mask(1);
  if (is_letter_[last / 2]) return last % 2 == 0 ? 0 : 1 + earlier % 2;
  if (std::u32string_view(U".!?").find(characters_[earlier / 2]) != std::u32string_view::npos) return 3;
  return earlier % 2 == 1 && (context >> 2 * kBits) % 2 == 1 ? 4 : 5;
}

Spelling::Symbol Spelling::SymbolOf(char32_t character) const {
  const auto found = symbols_.find(Folded(character));
  return (found == symbols_.end() ? 0 : found->second) + (LowerCase(character) != character);
}

float Spelling::Cost(Context context, Symbol symbol) const {
  if (used_ == 0) return 2;
  const float for_case = is_letter_[symbol / 2] ? case_costs_[CaseSetting(context)][symbol % 2] : 0;
  context = WithoutCase(context);
  symbol = WithoutCase(symbol);
  float chance = kChanceOfUnseen;
  bool seen = true;
  for (int length = 0; length < kOrder; ++length) {
    const Gram& before = grams_[Find(context & Mask(length), length)];
    if (before.total == 0) break;
    const std::uint32_t count = seen ? grams_[Find((context & Mask(length)) << kBits | symbol, length + 1)].count : 0;
    seen = count > 0;
    const float kept = seen ? static_cast<float>(count) - kDiscount : 0;
    chance = (kept + (kDiscount * static_cast<float>(before.followers) + kPrior) * chance) /
             (static_cast<float>(before.total) + kPrior);
  }
  return std::min(-std::log(chance), kMostSpelling) + kCaseWeight * for_case;
}

std::size_t Spelling::Find(std::uint64_t symbols, int length) const {
  const std::uint64_t key = symbols | std::uint64_t{1} << kBits * length;
  std::size_t at = key * 0x9E3779B97F4A7C15 >> 32;
  while (at &= grams_.size() - 1, grams_[at].key != 0 && grams_[at].key != key) ++at;
  return at;
}

Spelling::Gram& Spelling::Insert(std::uint64_t symbols, int length) {
  if (2 * used_ >= grams_.size()) {
    for (const Gram& gram : std::exchange(grams_, std::vector<Gram>(4 * grams_.size()))) {
      if (gram.key != 0) grams_[Find(gram.key, (std::bit_width(gram.key) - 1) / kBits)] = gram;
    }
  }
  Gram& gram = grams_[Find(symbols, length)];
  used_ += gram.key == 0;
  gram.key = symbols | std::uint64_t{1} << kBits * length;
  return gram;
}

}  // namespace glyphd::reader
