// What a page taught, as it is kept with the library. docs/reading.md gives the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace glyphd::reader {

inline constexpr std::string_view kPageNotePrefix = "reader/page/";

// The gaps between two letters that were seen side by side, in hundredths of the text size.
struct GapCount {
  std::string before;
  std::string after;
  bool space = false;
  int count = 0;
  int sum = 0;
};

struct PageNote {
  std::uint32_t first_id = 0;  // Of the entries that the page gave
  std::uint32_t entries = 0;
  std::string text;  // Words parted by single spaces, whole where a line's end had broken them
  std::vector<GapCount> gaps;
};

std::string FormatNote(const PageNote& note);
// Throws Error (kInvalid) for a note that is damaged, or of a later version.
PageNote ParseNote(std::string_view name, std::string_view bytes);

}  // namespace glyphd::reader
