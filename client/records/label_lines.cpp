// A blank line may be nothing, or the place of an unlabelled glyph, and only the count tells which. But a heading and
// one unlabelled glyph give the same count as no heading and one stray line, so the first label is looked at too.
#include "client/records/label_lines.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "client/records/csv.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd {
namespace {

enum class Heading : std::uint8_t { kNone, kPerhaps, kLikely };

// The kinds of character in a label, in turn: "Aa9" for "Cat12".
std::string PatternOf(std::string_view label) {
  std::string pattern;
  for (const unsigned char letter : label) {
    const char kind = std::isdigit(letter) != 0   ? '9'
                      : std::isupper(letter) != 0 ? 'A'
                      : std::islower(letter) != 0 ? 'a'
                                                  : '.';
    if (!pattern.ends_with(kind)) pattern += kind;
  }
  return pattern;
}

Heading HeadingOf(std::span<const std::string> labels) {
  constexpr std::array<std::string_view, 14> kUsual{"label",  "labels",   "class",  "classes", "character",
                                                    "char",   "glyph",    "name",   "text",    "letter",
                                                    "target", "category", "symbol", "tag"};
  if (labels.size() < 2) return Heading::kNone;
  const std::string& first = labels[0];
  const std::span others = labels.subspan(1);
  if (DecodeUtf8(first).size() < 2 || std::ranges::count(others, first) > 0) return Heading::kNone;
  if (std::ranges::any_of(kUsual, [&](auto name) { return FindColumn(labels.first(1), name).has_value(); })) {
    return Heading::kLikely;
  }
  const auto is_alike = [&, pattern = PatternOf(first)](const std::string& other) {
    return 2 * other.size() >= first.size() && PatternOf(other) == pattern;
  };
  return std::ranges::any_of(others, is_alike) ? Heading::kNone : Heading::kPerhaps;
}

std::string_view LabelOnLine(std::string_view line) { return line == " " ? line : TrimBlanks(line); }

// A label that a spreadsheet has quoted, or the last of rows that all begin with a number and a comma.
const std::string* FindCsvCell(const std::vector<std::string>& labels) {
  const auto quoted = std::ranges::find_if(labels, [](const std::string& label) {
    return label.size() >= 3 && label.starts_with('"') && label.ends_with('"');
  });
  if (quoted != labels.end()) return &*quoted;
  const auto numbered = [](const std::string& label) {
    return PatternOf(label).starts_with("9.") && label.find(',') != std::string::npos;
  };
  return labels.size() > 1 && std::ranges::all_of(labels, numbered) ? &labels.back() : nullptr;
}

struct LineCounts {
  std::uint64_t all = 0;
  std::uint64_t filled = 0;
  std::uint64_t spaces = 0;  // Lines of one space, which is a label unless there are enough without
  std::uint64_t last_filled = 0;

  explicit LineCounts(const TextLines& lines) {
    for (const std::string_view line : lines) {
      ++all;
      spaces += line == " " ? 1 : 0;
      if (TrimBlanks(line).empty()) continue;
      ++filled;
      last_filled = all;
    }
  }
};

}  // namespace

LabelList ParseLabelLines(std::string_view text, std::uint64_t count) {
  const TextLines lines = SplitTextLines(text);
  const LineCounts counts(lines);
  const bool by_place = counts.all == count || counts.last_filled == count;
  const bool with_spaces = counts.filled + counts.spaces == count;
  if (!by_place && !with_spaces && counts.filled != count) {
    RefuseInput("has {} labels for {} glyphs: give one a line, with no heading", counts.filled, count);
  }
  LabelList list;
  std::size_t number = 0;
  std::size_t first_stray = 0;  // A blank line between labels that was skipped
  for (const std::string_view line : lines) {
    if (list.labels.size() == count) break;
    ++number;
    const std::string_view label = LabelOnLine(line);
    if (by_place || (label == " " ? with_spaces : !label.empty())) {
      list.labels.push_back(CheckedLabel(label, number));
    } else if (first_stray == 0 && !list.labels.empty()) {
      first_stray = number;
    }
  }

  if (const std::string* cell = FindCsvCell(list.labels)) {
    list.warnings.push_back(
        fmt::format("{:.40} was taken for a label as it stands: give one a line, not as CSV", *cell));
  }
  const Heading heading = HeadingOf(list.labels);
  if (first_stray > 0 ? heading != Heading::kNone : heading == Heading::kLikely && counts.all > count) {
    RefuseInput("has {} lines for {} glyphs: remove \"{:.40}\" if it is a heading, or else the blank lines", counts.all,
                count, list.labels[0]);
  }
  if (first_stray > 0) {
    list.warnings.push_back(
        fmt::format("blank lines, from line {}, were skipped, and \"{:.40}\" was taken for a label and not a heading",
                    first_stray, list.labels[0]));
  } else if (heading == Heading::kLikely || (heading == Heading::kPerhaps && counts.all > count)) {
    list.warnings.push_back(fmt::format("\"{:.40}\" was taken for a label and not a heading", list.labels[0]));
  }
  return list;
}

}  // namespace glyphd
