#include "client/reader/search/spelling.h"

#include <bit>
#include <cmath>
#include <utility>

#include "client/reader/unicode.h"

namespace glyphd::reader {
namespace {

constexpr float kDiscount = 0.85F;
constexpr float kUse = 6;
constexpr float kPrior = 0.5F;
constexpr float kChanceOfUnseen = 0.01F;

// A few pages say nothing of which digit follows which.
char32_t Folded(char32_t character) { return KindOf(character) == CharacterKind::kDigit ? U'0' : character; }

}  // namespace

Spelling::Spelling(std::u32string_view text) : grams_(1024) {
  Context context = 0;
  for (const char32_t character : text) {
    if (symbols_.size() < Mask(1)) symbols_.try_emplace(Folded(character), symbols_.size() + 1);
    const Symbol symbol = SymbolOf(character);
    for (int length = kOrder - 1; length >= 0; --length) {
      const bool is_new = Insert((context & Mask(length)) << kBits | symbol, length + 1).count++ == 0;
      Gram& before = Insert(context & Mask(length), length);
      ++before.total;
      if (!is_new) break;
      ++before.followers;
    }
    context = After(context, symbol);
  }
}

Spelling::Symbol Spelling::SymbolOf(char32_t character) const {
  const auto found = symbols_.find(Folded(character));
  return found == symbols_.end() ? 0 : found->second;
}

float Spelling::Cost(Context context, Symbol symbol) const {
  if (used_ == 0) return 2;
  float chance = kChanceOfUnseen;
  bool seen = true;
  for (int length = 0; length < kUse; ++length) {
    const Gram& before = grams_[Find(context & Mask(length), length)];
    if (before.total == 0) break;
    const std::uint32_t count = seen ? grams_[Find((context & Mask(length)) << kBits | symbol, length + 1)].count : 0;
    seen = count > 0;
    const float kept = seen ? static_cast<float>(count) - kDiscount : 0;
    chance = (kept + (kDiscount * static_cast<float>(before.followers) + kPrior) * chance) /
             (static_cast<float>(before.total) + kPrior);
  }
  return -std::log(chance);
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
