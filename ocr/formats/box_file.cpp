#include "ocr/formats/box_file.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd::reader {
namespace {

constexpr int kMaxCoordinate = 1'000'000;
constexpr std::string_view kWordStr = "WordStr";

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
    std::string_view whole_line;
    if (const std::size_t mark = line.find('#'); fields[0] == kWordStr && mark != std::string_view::npos) {
      whole_line = line.substr(mark + 1);
      fields = BoxFields(line.substr(0, mark));
    }
    LabelledBox entry{.line_number = number};
    if (StartsWithBlankLabel(line, fields)) {
      if (line.starts_with("\t ")) continue;  // Tesseract's mark for the end of a line of text
      if (line[0] == ' ' && (line[1] == ' ' || line[1] == '\t')) entry.label = " ";
    } else {
      entry.whole_line = fields[0] == kWordStr;
      entry.label = entry.whole_line ? std::string(whole_line) : CheckedLabel(fields[0], number);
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

std::optional<std::string> TextOfLineBoxes(std::string_view text) {
  std::vector<LabelledBox> boxes = ParseBoxFile(text);
  const auto word_str = std::ranges::find_if(boxes, &LabelledBox::whole_line);
  const auto of_glyph = [](const LabelledBox& box) { return !box.whole_line && !TrimBlanks(box.label).empty(); };
  if (word_str != boxes.end() && std::ranges::any_of(boxes, of_glyph)) {
    RefuseInput("line {}: a WordStr box holds a line of text, but other boxes hold glyphs", word_str->line_number);
  }
  std::ranges::stable_sort(boxes, {}, &LabelledBox::page);
  std::string lines;
  std::size_t sharing = 0;  // Boxes that are the same as the one before, under another label
  const LabelledBox start;
  const LabelledBox* previous = &start;
  for (const LabelledBox& box : boxes) {
    if (previous != &start && (box.box != previous->box || box.page != previous->page)) lines += '\n';
    sharing += box.page == previous->page && box.box == previous->box && box.label != previous->label;
    lines.append(box.page - previous->page, '\f').append(box.label);
    previous = &box;
  }
  const bool of_lines = 2 * sharing > boxes.size() || std::ranges::any_of(boxes, &LabelledBox::whole_line);
  return of_lines ? std::optional(lines + '\f') : std::nullopt;
}

}  // namespace glyphd::reader
