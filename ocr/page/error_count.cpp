#include "ocr/page/error_count.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ocr/base/text.h"
#include "ocr/base/unicode.h"

namespace glyphd::reader {
namespace {

std::u32string SinglySpaced(std::string_view text) {
  std::u32string spaced;
  bool space = false;
  for (const char32_t character : Composed(text)) {
    const bool after_space = std::exchange(space, KindOf(character) == CharacterKind::kSpace);
    if (!space && after_space && !spaced.empty()) spaced += U' ';
    if (!space) spaced += character;
  }
  return spaced;
}

// With `anywhere`, to the part of `text` that is most like `wanted`.
std::size_t EditDistance(std::u32string_view wanted, std::u32string_view text, bool anywhere) {
  std::vector<unsigned> row(text.size() + 1);
  if (!anywhere) std::iota(row.begin(), row.end(), 0);
  for (const char32_t character : wanted) {
    unsigned diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      diagonal = std::exchange(
          row[at], std::min(std::min(diagonal + (text[at - 1] != character), row[at] + 1), row[at - 1] + 1));
    }
  }
  return anywhere ? std::ranges::min(row) : row.back();
}

}  // namespace

std::optional<ErrorCount> CountErrors(std::string_view reading, std::string_view transcription) {
  constexpr std::size_t kMostCells = 1'000'000'000;
  const std::u32string read = SinglySpaced(reading);
  const std::u32string whole = SinglySpaced(transcription);
  if (whole.empty() || whole.size() * read.size() > kMostCells) return std::nullopt;
  if (10 * whole.size() >= 9 * read.size()) return ErrorCount{EditDistance(whole, read, false), whole.size()};
  ErrorCount count;
  for (const std::string_view line : SplitTextLines(transcription)) {
    const std::u32string wanted = SinglySpaced(line);
    count.errors += EditDistance(wanted, read, true);
    count.length += wanted.size();
  }
  return count;
}

}  // namespace glyphd::reader
