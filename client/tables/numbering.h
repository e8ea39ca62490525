// Counts pages, lines and words as a job's glyphs go by. A page may come in several chunks.
#pragma once

#include <string>

#include "client/records/chunk.h"

namespace glyphd::ctl {

// Numbers the pages of all the inputs in one sequence.
class PageCounter {
 public:
  // True if `chunk` is the start of a page.
  bool Enter(const Chunk& chunk) {
    const bool same_file = chunk.source == source_ && (chunk.first > 0 || chunk.page > page_);
    if (same_file && chunk.page == page_) return false;
    if (!same_file) earlier_pages_ += page_ + 1;
    source_ = chunk.source;
    page_ = chunk.page;
    return true;
  }

  [[nodiscard]] int Number() const { return earlier_pages_ + page_; }

 private:
  std::string source_;
  int page_ = -1;
  int earlier_pages_ = 0;
};

// Of the last glyph that was entered, from 0.
struct WordCounter {
  void Enter(const Chunk& page, std::size_t glyph) {
    const Break before = page.places[glyph].before;
    if (glyph == 0 && pages.Enter(page)) {
      line = word = 0;
    } else if (before == Break::kLine) {
      ++line;
      word = 0;
    } else if (before == Break::kWord) {
      ++word;
    }
  }

  PageCounter pages;
  int line = 0;  // In its page
  int word = 0;  // In its line
};

}  // namespace glyphd::ctl
