#include "ocr/train/placing.h"

#include <algorithm>
#include <utility>

#include "ocr/train/word_widths.h"

namespace glyphd::reader {
namespace {

void Claim(std::vector<bool>& claimed, TextSpan span) {
  std::fill(claimed.begin() + span.begin, claimed.begin() + span.end, true);
}

// The stretch of unclaimed text that is fewest edits from `reading`; among equals, the first from `expected` on.
TextSpan FindReading(std::u32string_view reading, std::span<const Token> text, const std::vector<bool>& claimed,
                     int expected) {
  struct Cell {
    int edits;
    int begin;
  };
  const int length = static_cast<int>(reading.size());
  std::vector<Cell> column(length + 1);
  for (int row = 0; row <= length; ++row) column[row] = {row, 0};
  TextSpan best;
  int least = 2 * (length * 9 / 20 - 2) + 2;  // In halves of an edit. Chance comes to a little over half the length
  for (int at = 0; at < std::ssize(text); ++at) {
    const char32_t character = claimed[at] ? 0 : text[at].base;
    Cell diagonal = std::exchange(column[0], {0, at + 1});
    for (int row = 1; row <= length; ++row) {
      Cell cell{diagonal.edits + (reading[row - 1] != character), diagonal.begin};
      if (column[row].edits + 1 < cell.edits) cell = {column[row].edits + 1, column[row].begin};
      if (column[row - 1].edits + 1 < cell.edits) cell = {column[row - 1].edits + 1, column[row - 1].begin};
      diagonal = std::exchange(column[row], cell);
    }
    if (const int cost = 2 * column.back().edits + (at < expected); cost < least) {
      least = cost;
      best = {column.back().begin, at + 1};
    }
  }
  return best;
}

// Calls place(lines, places, span) for each run of lines that have no place, with the text that is left for it.
template <class Place>
void ForEachGap(std::span<const Lattice> lines, int text_size, std::span<TextSpan> places, Place place) {
  std::vector<bool> claimed(text_size);
  for (const TextSpan span : places) Claim(claimed, span);
  for (std::size_t first = 0, end = 0; first < places.size(); first = end + 1) {
    for (end = first; end < places.size() && places[end].empty();) ++end;
    if (end == first) continue;
    TextSpan left;
    left.begin = left.end = first == 0 ? 0 : places[first - 1].end;
    while (left.end < text_size && !claimed[left.end]) ++left.end;
    if (left.empty() && end < places.size()) {
      left.begin = left.end = places[end].begin;
      while (left.begin > 0 && !claimed[left.begin - 1]) --left.begin;
    }
    if (left.empty()) continue;
    Claim(claimed, left);
    place(lines.subspan(first, end - first), places.subspan(first, end - first), left);
  }
}

// Where the text has as many lines as there are to place, and each could be its line's.
bool PlaceLineForLine(std::span<const Lattice> lines, std::span<const Token> text, TextSpan span,
                      std::span<TextSpan> places) {
  constexpr std::size_t kMostLines = 4;
  std::vector<TextSpan> parts;
  for (int at = span.begin; at < span.end; ++at) {
    if (at == span.begin || text[at].before == Break::kLine) parts.push_back({at, at});
    ++parts.back().end;
  }
  const auto fits = [](const Lattice& line, TextSpan part) {
    return part.size() <= 2 * std::ssize(line.slices) && std::ssize(line.slices) <= 5 * part.size();
  };
  if (lines.size() > kMostLines || !std::ranges::equal(lines, parts, fits)) return false;
  std::ranges::copy(parts, places.begin());
  return true;
}

// Gives a line the rest of a word that it begins or ends in, unless another line has that.
void CompleteWords(std::span<const Token> text, std::vector<bool>& claimed, TextSpan& span) {
  constexpr int kMostAdded = 3;
  const auto inside = [&](int at) { return at < std::ssize(text) && text[at].before == Break::kNone; };
  TextSpan whole = span;
  while (inside(whole.begin) && !claimed[whole.begin - 1]) --whole.begin;
  while (inside(whole.end) && !claimed[whole.end]) ++whole.end;
  if (span.begin - whole.begin <= kMostAdded) span.begin = whole.begin;
  if (whole.end - span.end <= kMostAdded) span.end = whole.end;
  Claim(claimed, span);
}

}  // namespace

void PlaceByReading(std::span<const std::u32string> readings, std::span<const Token> text, std::span<TextSpan> places) {
  constexpr std::size_t kLongLine = 20;
  std::vector<bool> claimed(text.size());
  for (const TextSpan span : places) Claim(claimed, span);
  // A short line fits in many places, so the long ones choose first.
  for (const bool long_lines : {true, false}) {
    int expected = 0;
    for (std::size_t line = 0; line < places.size(); ++line) {
      if (places[line].empty() && long_lines == (readings[line].size() >= kLongLine)) {
        places[line] = FindReading(readings[line], text, claimed, expected);
        Claim(claimed, places[line]);
      }
      if (!places[line].empty()) expected = places[line].end;
    }
  }
  for (TextSpan& span : places) {
    if (!span.empty()) CompleteWords(text, claimed, span);
  }
}

void PlaceByWidths(std::span<const Lattice> lines, std::span<const Token> text, std::span<TextSpan> places) {
  const UsualGaps gaps = FindUsualGaps(lines);
  ForEachGap(lines, static_cast<int>(text.size()), places, [&](auto some, auto their_places, TextSpan span) {
    if (!PlaceLineForLine(some, text, span, their_places))
      std::ranges::copy(MatchWordWidths(some, gaps, text, span), their_places.begin());
  });
  ForEachGap(lines, static_cast<int>(text.size()), places,
             [&](auto some, auto their_places, TextSpan span) { PlaceLineForLine(some, text, span, their_places); });
}

}  // namespace glyphd::reader
