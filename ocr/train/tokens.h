// A transcription as the characters that are looked for on its page.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/page.h"
#include "ocr/base/unicode.h"

namespace glyphd::reader {

// A character with its combining marks.
struct Token {
  std::string label;
  char32_t base = 0;
  CharacterKind kind = CharacterKind::kPunctuation;
  Break before = Break::kLine;
  int line = 0;  // Of the transcription, from 1
};

// Tokens from `begin` up to `end`.
struct TextSpan {
  int begin = 0;
  int end = 0;

  [[nodiscard]] int size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
};

// Throws as Composed does.
std::vector<Token> Tokenise(std::string_view text, int first_line = 1);

// Words parted by single spaces. One that a hyphen at a line's end had broken is whole again.
std::string RunningText(std::span<const Token> tokens);

// In text sizes: a first guess, from the alphabets that most books are set in.
float UsualWidth(const Token& token);

}  // namespace glyphd::reader
