#include "client/read/text/box_file.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>

#include "client/read/refuse.h"
#include "client/read/text/text.h"

namespace glyphd {
namespace {

constexpr int kMaxCoordinate = 1'000'000;

std::vector<std::string_view> BoxFields(std::string_view line) {
  constexpr std::size_t kTooMany = 7;
  std::vector<std::string_view> fields;
  for (line = TrimBlanks(line); !line.empty() && fields.size() < kTooMany;) {
    fields.push_back(line.substr(0, line.find_first_of(" \t")));
    line = TrimBlanks(line.substr(fields.back().size()));
  }
  return fields;
}

std::optional<int> BoxNumber(std::string_view field) {
  int number = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  if (error != std::errc() || end != field.data() + field.size()) return std::nullopt;
  return number >= -kMaxCoordinate && number <= kMaxCoordinate ? std::optional(number) : std::nullopt;
}

// In " 1 2 3 4 0" the first field is the left edge, unless the line makes sense only as an indented digit's.
bool StartsWithBlankLabel(std::string_view line, std::span<const std::string_view> fields) {
  if ((line[0] != ' ' && line[0] != '\t') || fields.size() < 4 || fields.size() > 5) return false;
  if (!std::ranges::all_of(fields, [](std::string_view field) { return BoxNumber(field).has_value(); })) return false;
  // As an indented digit's line, it would have its top, not a page, last: above its bottom.
  return fields.size() == 4 || BoxNumber(fields[4]) <= BoxNumber(fields[2]) ||
         BoxNumber(fields[3]) <= BoxNumber(fields[1]);
}

}  // namespace

std::vector<LabelledBox> ParseBoxFile(std::string_view text) {
  std::vector<LabelledBox> boxes;
  std::size_t number = 0;
  for (const std::string_view line : SplitTextLines(text)) {
    ++number;
    std::vector<std::string_view> fields = BoxFields(line);
    if (fields.empty()) continue;
    if (fields[0] == "WordStr") {
      RefuseInput("line {}: WordStr boxes hold whole lines of text, and a box for each glyph is needed", number);
    }
    LabelledBox entry{.line_number = number};
    if (StartsWithBlankLabel(line, fields)) {
      if (line.starts_with("\t ")) continue;  // Tesseract's mark for the end of a line of text
      if (line[0] == ' ' && (line[1] == ' ' || line[1] == '\t')) entry.label = " ";
    } else {
      entry.label = CheckedLabel(fields[0], number);
      fields.erase(fields.begin());
    }
    if (fields.size() != 4 && fields.size() != 5) {
      RefuseInput("line {} is not `label left bottom right top [page]`, with spaces or tabs between", number);
    }
    std::vector<int> values;
    for (const std::string_view field : fields) {
      const std::optional<int> value = BoxNumber(field);
      if (!value) RefuseInput("line {}: \"{:.40}\" is not a whole number up to {}", number, field, kMaxCoordinate);
      values.push_back(*value);
    }
    entry.box = {values[0], values[1], values[2], values[3]};
    entry.page = values.size() == 5 ? values[4] : 0;
    if (entry.box.left > entry.box.right || entry.box.bottom > entry.box.top) {
      RefuseInput("line {}: the box is inside out; the order is left bottom right top, from the bottom left", number);
    }
    if (entry.page < 0) RefuseInput("line {}: pages count from 0", number);
    boxes.push_back(std::move(entry));
  }
  return boxes;
}

}  // namespace glyphd
