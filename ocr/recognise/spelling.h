// How likely a character is after the few before it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace glyphd::reader {

// A character 6-gram with interpolated Kneser-Ney smoothing. With no text, all characters are alike. Case is judged
// apart, so that what is known of words holds in headings too.
class Spelling {
 public:
  using Symbol = std::uint16_t;   // The lowest bit is set for a capital
  using Context = std::uint64_t;  // The last symbols, the latest lowest

  static constexpr int kBits = 10;  // Of a symbol

  // Words are parted by single spaces.
  explicit Spelling(std::u32string_view text = {});

  [[nodiscard]] Symbol SymbolOf(char32_t character) const;
  [[nodiscard]] bool empty() const { return used_ == 0; }
  // -ln p
  [[nodiscard]] float Cost(Context context, Symbol symbol) const;
  [[nodiscard]] static Context After(Context context, Symbol symbol) {
    return (context << kBits | symbol) & Mask(kOrder - 1);
  }

 private:
  static constexpr int kOrder = 6;

  struct Gram {
    std::uint64_t key = 0;
    std::uint32_t count = 0;      // Of the longest grams; for shorter ones, of the symbols that come before them
    std::uint32_t total = 0;      // Of the counts of the grams that continue it
    std::uint32_t followers = 0;  // How many such grams there are
  };

  static constexpr std::uint64_t Mask(int symbols) { return (std::uint64_t{1} << kBits * symbols) - 1; }
  static constexpr Context WithoutCase(Context context) { return context & ~(Mask(kOrder) / Mask(1)); }
  [[nodiscard]] std::size_t CaseSetting(Context context) const;
  [[nodiscard]] std::size_t Find(std::uint64_t symbols, int length) const;
  Gram& Insert(std::uint64_t symbols, int length);

  std::unordered_map<char32_t, Symbol> symbols_;
  std::vector<char32_t> characters_{U'a'};  // By half the symbol. The first stands for all that were not seen
  std::vector<bool> is_letter_{true};
  std::array<std::array<float, 2>, 6> case_costs_{};  // In each setting: of a small letter and of a capital
  std::vector<Gram> grams_;                           // A hash table, at most half full
  std::size_t used_ = 0;
};

// Keeps the latest of a Spelling's costs, since a search asks for the same ones again and again. For one thread.
class SpellingCosts {
 public:
  explicit SpellingCosts(const Spelling& spelling) : spelling_(spelling) {}

  float operator()(Spelling::Context context, Spelling::Symbol symbol) {
    const std::uint64_t key = (context + 1) << Spelling::kBits | symbol;
    auto& [kept, cost] = costs_[key * 0x9E3779B97F4A7C15 >> (64 - kSlotBits)];
    if (std::exchange(kept, key) != key) cost = spelling_.Cost(context, symbol);
    return cost;
  }

 private:
  static constexpr int kSlotBits = 14;

  const Spelling& spelling_;
  std::vector<std::pair<std::uint64_t, float>> costs_{1U << kSlotBits};
};

}  // namespace glyphd::reader
