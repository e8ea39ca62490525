// Builds text from pieces, fast enough for a line per glyph.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>
#include <utility>

namespace glyphd {

// Text that is appended to in place, where a std::string would make a call for each piece.
class TextBlock {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  // Empties it. What it gives lasts until the next piece.
  std::string_view Take() { return {bytes_.data(), std::exchange(size_, 0)}; }

  void operator+=(char letter) {
    *Room(1) = letter;
    ++size_;
  }
  void operator+=(std::string_view piece) { size_ += piece.copy(Room(piece.size()), piece.size()); }
  void AppendNumber(std::integral auto number) {
    char* start = Room(kMostDigits);
    size_ += std::to_chars(start, start + kMostDigits, number).ptr - start;
  }

 private:
  static constexpr std::size_t kMostDigits = 20;

  char* Room(std::size_t bytes) {
    if (size_ + bytes > bytes_.size()) [[unlikely]]
      bytes_.resize(2 * (size_ + bytes));
    return bytes_.data() + size_;
  }

  std::string bytes_;
  std::size_t size_ = 0;
};

// Appends strings, characters and whole numbers to a std::string or a TextBlock.
template <class Text, class... Pieces>
inline void Put(Text& text, const Pieces&... pieces) {
  const auto put = [&]<class Piece>(const Piece& piece) {
    if constexpr (!std::integral<Piece> || std::same_as<Piece, char>) {
      text += piece;
    } else if constexpr (std::same_as<Text, TextBlock>) {
      text.AppendNumber(piece);
    } else {
      text += std::to_string(piece);
    }
  };
  (put(pieces), ...);
}

// From 0.000 to 1.000.
void PutShare(auto& text, float share) {
  std::array<char, 8> digits;
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), share, std::chars_format::fixed, 3).ptr;
  text += std::string_view(digits.data(), end);
}

// Appends [a,b,c], where put_item(item) appends each.
template <class Items, class PutItem>
void PutList(auto& text, const Items& items, PutItem put_item) {
  text += '[';
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += ',';
    first = false;
    put_item(item);
  }
  text += ']';
}

template <class Numbers>
void PutNumbers(auto& text, const Numbers& numbers) {
  PutList(text, numbers, [&](auto number) { Put(text, number); });
}

}  // namespace glyphd
