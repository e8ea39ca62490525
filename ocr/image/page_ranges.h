// Lists of pages, as in a print dialogue: "1-10,15,20-".
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace glyphd::reader {

inline constexpr int kMostPages = 100'000;  // In one file

// Counting from 1, with both ends included.
struct PageRange {
  int first;
  int last;
};

// An empty text stands for all pages. Throws Error (kInvalid).
std::vector<PageRange> ParsePageRanges(std::string_view text);

// The pages of a file of `count` that lie in any range: each once, in the file's order, and numbered from 0.
// Throws Error (kInvalid) for a range that starts after the last.
std::vector<int> ChoosePages(std::span<const PageRange> ranges, int count);

}  // namespace glyphd::reader
