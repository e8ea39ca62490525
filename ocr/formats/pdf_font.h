// A font for text that is searched and selected but never seen: every character, of any script, is one blank glyph.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace glyphd::reader {

class BlankFont {
 public:
  // In thousandths of the font's size.
  static constexpr int kWidth = 500;
  static constexpr int kAscent = 760;
  static constexpr int kDescent = -240;

  // A PDF string. Each new character gets the next code of 16 bits.
  std::string Encode(std::u32string_view text);

  // The three streams that a PDF needs, for the codes so far: the font, each code's glyph, and each code's character.
  static std::string TrueTypeFile();
  [[nodiscard]] std::string GlyphMap() const;
  [[nodiscard]] std::string UnicodeMap() const;

 private:
  static constexpr char32_t kReplacement = U'\uFFFD';  // For the characters that come once all codes are taken

  std::map<char32_t, unsigned> codes_{{kReplacement, 1}};
};

}  // namespace glyphd::reader
