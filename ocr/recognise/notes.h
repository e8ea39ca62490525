// What a page taught, as it is kept with the library. docs/reading.md gives the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocr/page/checked_line.h"

namespace glyphd::reader {

inline constexpr std::string_view kPageNotePrefix = "reader/page/";

// The gaps between two letters that were seen side by side in a word, in hundredths of the text size.
struct GapCount {
  std::string before;
  std::string after;
  int count = 0;
  int sum = 0;
};

// What stood above a letter, apart from that letter.
struct AccentShape {
  std::string accents;  // As AccentsOf gives them
  Record record;
};

struct PageNote {
  std::uint32_t first_id = 0;  // Of the entries that the page gave
  std::uint32_t entries = 0;
  std::string text;      // Words parted by single spaces, whole where a line's end had broken them
  int words_joined = 0;  // Of the words that a line's end had broken: those that the transcription has whole,
  int words_broken = 0;  // and those that it has in two
  std::vector<GapCount> gaps;
  std::vector<AccentShape> accents;
  std::vector<CheckedLine> checked;  // Where the "page" is a line of a proof: each place where it stands
};

std::string FormatNote(const PageNote& note);
// Both throw Error (kInvalid) for a note of a later version. For a damaged one, the first gives nothing and the second
// throws.
std::optional<PageNote> ParseSoundNote(std::string_view name, std::string_view bytes);
PageNote ParseNote(std::string_view name, std::string_view bytes);

}  // namespace glyphd::reader
