#include "client/demo/prose.h"

#include <array>
#include <string_view>

namespace glyphd::demo {

std::string Prose::NextWord() {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"the",    "of",    "and",   "a",     "to",       "in",    "is",      "was",     "that",   "for",     "it",
       "with",   "as",    "on",    "by",    "at",       "from",  "they",    "we",      "you",    "not",     "but",
       "every",  "each",  "under", "over",  "before",   "never", "very",    "just",    "quite",  "printer", "letter",
       "page",   "book",  "ink",   "paper", "type",     "press", "margin",  "library", "reader", "word",    "quarto",
       "folio",  "index", "glyph", "size",  "dozen",    "box",   "journal", "knife",   "year",   "morning", "river",
       "window", "keeps", "makes", "finds", "reads",    "gives", "holds",   "turns",   "close",  "black",   "white",
       "small",  "worn",  "heavy", "good",  "hand-set", "isn't", "binder's"});
  std::string word = OneIn(25) ? std::to_string(random_() % 2000) : std::string(kWords[random_() % kWords.size()]);
  if ((starts_sentence_ || OneIn(20)) && word[0] >= 'a') word[0] += 'A' - 'a';
  if (OneIn(80)) word = "(" + word + ")";
  starts_sentence_ = OneIn(11);
  if (starts_sentence_) return word + "......?!"[random_() % 8];
  return OneIn(9) ? word + ",,,,,,;:"[random_() % 8] : word;
}

}  // namespace glyphd::demo
