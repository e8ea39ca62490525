#include "ocr/page/error_count.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "ocr/base/text.h"
#include "ocr/base/unicode.h"

namespace glyphd::reader {
namespace {

// Characters are numbered from 1 as they turn up. 0 is like none of them.
using Symbols = std::vector<std::uint32_t>;
constexpr std::uint32_t kSpaceSymbol = 1;
using Alphabet = std::map<char32_t, std::uint32_t>;

// Those that hold anything. Each run of white space is one space, and a line ends in one.
std::vector<Symbols> LinesOf(std::string_view text, Alphabet& alphabet) {
  std::vector<Symbols> lines;
  for (const std::string_view given : TextLines(text)) {
    Symbols line;
    for (const char32_t character : Composed(given) + U' ') {
      if (KindOf(character) != CharacterKind::kSpace) {
        line.push_back(alphabet.try_emplace(character, alphabet.size() + kSpaceSymbol + 1).first->second);
      } else if (!line.empty() && line.back() != kSpaceSymbol) {
        line.push_back(kSpaceSymbol);
      }
    }
    if (!line.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

Symbols Joined(const std::vector<Symbols>& lines) {
  Symbols all;
  for (const Symbols& line : lines) all.insert(all.end(), line.begin(), line.end());
  return all;
}

struct Found {
  std::size_t distance;
  std::size_t end;
};

// The edit distance from `wanted` to `text`, or with `anywhere` to the part of `text` that is most like it. This is
// Myers's method: the table is filled 64 rows at a time, as bits that say where a value rises or falls by one.
Found Find(const Symbols& wanted, const Symbols& text, bool anywhere, std::size_t symbols) {
  std::vector<int> steps(text.size(), anywhere ? 0 : 1);  // Along the last row that was filled
  std::vector<std::uint64_t> rows_with(symbols);
  for (std::size_t first = 0; first < wanted.size(); first += 64) {
    const std::size_t count = std::min<std::size_t>(64, wanted.size() - first);
    for (std::size_t row = 0; row < count; ++row) rows_with[wanted[first + row]] |= std::uint64_t{1} << row;
    std::uint64_t rises = ~std::uint64_t{0};
    std::uint64_t falls = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::uint64_t fell = steps[at] < 0;
      const std::uint64_t rose = steps[at] > 0;
      const std::uint64_t down = rows_with[text[at]] | falls;
      const std::uint64_t equal = rows_with[text[at]] | fell;
      const std::uint64_t across = (((equal & rises) + rises) ^ rises) | equal;
      const std::uint64_t more = falls | ~(across | rises);
      const std::uint64_t less = rises & across;
      steps[at] = static_cast<int>(more >> (count - 1) & 1U) - static_cast<int>(less >> (count - 1) & 1U);
      rises = (less << 1U | fell) | ~(down | more << 1U | rose);
      falls = (more << 1U | rose) & down;
    }
    for (std::size_t row = 0; row < count; ++row) rows_with[wanted[first + row]] = 0;
  }
  Found best{wanted.size(), 0};
  for (std::size_t at = 0, distance = wanted.size(); at < text.size(); ++at) {
    distance += steps[at];
    if (!anywhere || distance < best.distance) best = {distance, at + 1};
  }
  return best;
}

}  // namespace

std::optional<ErrorCount> CountErrors(std::string_view reading, std::string_view transcription) {
  Alphabet alphabet;
  const std::vector<Symbols> read = LinesOf(reading, alphabet);
  const std::vector<Symbols> written = LinesOf(transcription, alphabet);
  const std::size_t symbols = alphabet.size() + kSpaceSymbol + 1;
  const Symbols whole = Joined(written);
  if (whole.empty()) return std::nullopt;

  // Each line of the reading takes the free part of the transcription that is most like it. The longest choose first,
  // since a short one is like many places.
  std::vector<Symbols> longest = read;
  std::ranges::stable_sort(longest, std::greater(), &Symbols::size);
  Symbols free = whole;
  std::multimap<std::size_t, Symbols> placed;
  ErrorCount count{.length = whole.size() - 1};
  for (Symbols& line : longest) {
    const auto [distance, end] = Find(line, free, /*anywhere=*/true, symbols);
    if (2 * distance >= line.size()) {
      count.extra += line.size();
      continue;
    }
    std::fill(&free[end - std::min(end, line.size())], free.data() + end, 0);
    placed.emplace(end, std::move(line));
  }
  for (auto start = free.begin(); const Symbols& line : written) {
    const auto taken = std::count(start, start + std::ssize(line), 0U);
    if (2 * taken < std::ssize(line)) count.missing += line.size() - taken;
    start += std::ssize(line);
  }
  std::vector<Symbols> reordered;
  reordered.reserve(placed.size());
  for (auto& [end, line] : placed) reordered.push_back(std::move(line));
  count.errors = std::min(Find(Joined(reordered), whole, /*anywhere=*/false, symbols).distance + count.extra,
                          Find(Joined(read), whole, /*anywhere=*/false, symbols).distance);
  count.extra = std::min(count.extra, count.errors);
  count.missing = std::min(count.missing, count.errors);
  return count;
}

}  // namespace glyphd::reader
