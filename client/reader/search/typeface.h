// What the search knows of a library: its entries, and the spacing and spelling in its notes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "client/reader/notes.h"
#include "client/reader/search/spacing.h"
#include "client/reader/search/spelling.h"
#include "client/reader/unicode.h"
#include "glyphd/reader.h"

namespace glyphd::reader {

// One label.
struct Letter {
  std::string label;
  std::vector<Spelling::Symbol> symbols;  // None for what prints nothing
  CharacterKind first_kind = CharacterKind::kPunctuation;
  CharacterKind last_kind = CharacterKind::kPunctuation;
  bool hyphen = false;
  int digits = 0;
  Bearings bearings;
};

class Typeface {
 public:
  struct Entry {
    std::uint32_t id;
    int letter;
    Record record;
  };

  Typeface(std::span<const Library::Entry> entries, std::span<const PageNote> notes);

  // Null for no match, and for an entry that was not given.
  [[nodiscard]] const Entry* Find(std::uint32_t id) const;
  [[nodiscard]] const Letter& LetterOf(const Entry& entry) const { return letters_[entry.letter]; }
  [[nodiscard]] const Spelling& Spellings() const { return spelling_; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  Spelling spelling_;
  std::vector<Letter> letters_;
  std::vector<Entry> entries_;  // By id
};

}  // namespace glyphd::reader
