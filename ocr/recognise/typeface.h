// What the search knows of a library: its entries, and the spacing and spelling in its notes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "glyphd/page.h"
#include "glyphd/reader_library.h"
#include "ocr/base/unicode.h"
#include "ocr/recognise/notes.h"
#include "ocr/recognise/shape.h"
#include "ocr/recognise/spacing.h"
#include "ocr/recognise/spelling.h"
#include "ocr/recognise/variation.h"

namespace glyphd::reader {

// One label.
struct Letter {
  std::string label;
  std::vector<Spelling::Symbol> symbols;  // None for what prints nothing
  CharacterKind first_kind = CharacterKind::kPunctuation;
  CharacterKind last_kind = CharacterKind::kPunctuation;
  bool hyphen = false;
  bool dash = false;
  bool half_quote = false;
  int accents = -1;  // The number of the kind that stands above it, if that was learnt
  int digits = 0;
  Bearings bearings;
  std::vector<Centre> forms;  // Such as upright and italic
  int variation = 0;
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
  // From a record to the entry that it matched with `score`, in the light of the other entries of that label.
  [[nodiscard]] float Distance(const Record& record, const Entry& entry, unsigned score) const;
  // How much further `accent` is from the letter's own kind than from the nearest. A letter's record shows it too
  // coarsely.
  [[nodiscard]] float AccentMisfit(const Record& accent, const Letter& letter) const;
  // The transcriptions mostly have words whole where a line's end had broken them.
  [[nodiscard]] bool JoinsWords() const { return joins_words_; }
  [[nodiscard]] const Spelling& Spellings() const { return spelling_; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  void FindForms();
  void FindAccents(std::span<const PageNote> notes);

  Spelling spelling_;
  bool joins_words_ = false;
  std::vector<std::vector<Shape>> accents_;  // By kind
  std::vector<Variation> variations_;        // The first is that of all the letters, for those with few entries
  std::vector<Letter> letters_;
  std::vector<Entry> entries_;  // By id
};

}  // namespace glyphd::reader
