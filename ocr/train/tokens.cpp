#include "ocr/train/tokens.h"

#include "ocr/base/text.h"

namespace glyphd::reader {

std::vector<Token> Tokenise(std::string_view text, int first_line) {
  constexpr std::size_t kLongestLabel = 64;
  std::vector<Token> tokens;
  int number = first_line - 1;
  for (const std::string_view line : SplitTextLines(text)) {
    ++number;
    Break before = Break::kLine;
    for (const char32_t character : Composed(line)) {
      const CharacterKind kind = KindOf(character);
      if (kind == CharacterKind::kSpace) {
        before = std::max(before, Break::kWord);
      } else if (kind == CharacterKind::kMark && before == Break::kNone) {
        if (tokens.back().label.size() < kLongestLabel) tokens.back().label += Utf8Of(character);
      } else {
        tokens.push_back({Utf8Of(character), character, kind, before, number});
        before = Break::kNone;
      }
    }
  }
  return tokens;
}

std::string RunningText(std::span<const Token> tokens) {
  std::string text;
  bool broken = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (at > 0 && token.before != Break::kNone && !broken) text += ' ';
    broken = IsHyphen(token.base) && token.before == Break::kNone &&
             (at + 1 == tokens.size() || tokens[at + 1].before == Break::kLine);
    if (!broken) text += token.label;
  }
  return text;
}

float UsualWidth(const Token& token) {
  const auto among = [&](std::u32string_view characters) {
    return characters.find(token.base) != std::u32string_view::npos;
  };
  if (among(U".,:;'!·‘’᾽")) return 0.3F;
  if (among(U"ijlIſιίὶῖἰἱ1()[]")) return 0.5F;
  if (among(U"—")) return 1.8F;
  if (among(U"mwMWæœ&")) return token.kind == CharacterKind::kUpper ? 1.9F : 1.45F;
  if (among(U"frtsc") || token.kind >= CharacterKind::kOpening) return 0.7F;
  return token.kind == CharacterKind::kUpper ? 1.4F : 0.95F;
}

}  // namespace glyphd::reader
