// How likely a character is after the few before it.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace glyphd::reader {

// A character 6-gram with interpolated Kneser-Ney smoothing. With no text, all characters are alike.
class Spelling {
 public:
  using Symbol = std::uint16_t;
  using Context = std::uint64_t;  // The last symbols, the latest lowest

  // Words are parted by single spaces.
  explicit Spelling(std::u32string_view text = {});

  [[nodiscard]] Symbol SymbolOf(char32_t character) const;
  // -ln p
  [[nodiscard]] float Cost(Context context, Symbol symbol) const;
  [[nodiscard]] static Context After(Context context, Symbol symbol) {
    return (context << kBits | symbol) & Mask(kOrder - 1);
  }

 private:
  static constexpr int kOrder = 6;
  static constexpr int kBits = 10;

  struct Gram {
    std::uint64_t key = 0;
    std::uint32_t count = 0;      // Of the longest grams; for shorter ones, of the symbols that come before them
    std::uint32_t total = 0;      // Of the counts of the grams that continue it
    std::uint32_t followers = 0;  // How many such grams there are
  };

  static constexpr std::uint64_t Mask(int symbols) { return (std::uint64_t{1} << kBits * symbols) - 1; }
  [[nodiscard]] std::size_t Find(std::uint64_t symbols, int length) const;
  Gram& Insert(std::uint64_t symbols, int length);

  std::unordered_map<char32_t, Symbol> symbols_;
  std::vector<Gram> grams_;  // A hash table, at most half full
  std::size_t used_ = 0;
};

}  // namespace glyphd::reader
