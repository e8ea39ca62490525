#include "client/records/hex_lines.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "client/records/csv.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd {
namespace {

constexpr std::size_t kFewestDigits = 16;
constexpr std::size_t kMostDigits = 64;
constexpr std::string_view kAroundCodes = " \t,;";

bool IsHexDelimiter(char letter) { return letter == ',' || letter == ';'; }

// `text` as it is, unless it is one quoted cell.
std::string Unquoted(std::string_view text) {
  auto cells = text.starts_with('"') ? SplitCsvRow(text, '\n') : std::nullopt;
  return cells ? std::move(cells->front()) : std::string(text);
}

std::optional<Record> RecordOfCode(std::string_view word, std::size_t width) {
  const std::string code = Unquoted(word);
  const std::size_t start = code.starts_with("0x") || code.starts_with("0X") ? 2 : 0;
  if (code.size() != start + width) return std::nullopt;
  Record record;
  for (std::size_t pair = 0; pair < width / 2; ++pair) {
    const char* digits = &code[start + 2 * pair];
    if (std::from_chars(digits, digits + 2, record.cells[pair], 16).ptr != digits + 2) return std::nullopt;
  }
  return record;
}

// The longest run of hexadecimal digits, which is the code or what was meant for it.
std::string_view LongestHexRun(std::string_view line) {
  std::string_view longest;
  for (std::size_t end = 0, start = 0; end <= line.size(); ++end) {
    if (end < line.size() && std::isxdigit(static_cast<unsigned char>(line[end])) != 0) continue;
    if (end - start > longest.size()) longest = line.substr(start, end - start);
    start = end + 1;
  }
  return longest;
}

// What follows the code that starts a line.
struct HexTail {
  std::string_view text;           // Without blanks at either end
  char separator = '\0';           // What comes straight after the code
  std::size_t padding = 0;         // Empty cells at its end
  std::vector<std::string> cells;  // The others, if a delimiter comes first and the quotes fit

  explicit HexTail(std::string_view rest) : text(TrimBlanks(rest)), separator(rest.empty() ? '\0' : rest[0]) {
    if (!IsDelimited()) return;
    cells = SplitCsvRow(TrimBlanks(text.substr(1)), text[0]).value_or(std::vector<std::string>());
    for (; !cells.empty() && cells.back().empty(); cells.pop_back()) ++padding;
  }

  [[nodiscard]] bool IsDelimited() const { return !text.empty() && IsHexDelimiter(text[0]); }
};

// A comma or semicolon may part the cells or be a label's own, and only the file's other lines can tell which.
struct SeparatorUse {
  bool spaced = false;  // Labels follow after blanks alone
  bool padded = false;  // Rows end in empty cells

  void Learn(const HexTail& tail) {
    spaced |= !tail.text.empty() && !tail.IsDelimited();
    padded |= !tail.cells.empty() && tail.padding > 0;
  }

  [[nodiscard]] std::string LabelOf(const HexTail& tail) const {
    if (!tail.IsDelimited()) return Unquoted(tail.text);
    if (!IsHexDelimiter(tail.separator) && tail.text.find_first_of(" \t") != 1 &&
        (spaced || tail.separator == '\t' || tail.text.size() == 1)) {
      return std::string(tail.text);
    }
    if (tail.cells.size() == 1) return tail.cells[0];
    if (tail.cells.empty() && tail.padding > 0 && (padded || tail.padding != 2)) return "";
    return std::string(TrimBlanks(tail.text.substr(1)));
  }
};

// A line's first word, after any empty cells, and what follows it.
std::pair<std::string_view, std::string_view> SplitFirstWord(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(kAroundCodes), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(kAroundCodes));
  return {word, line.substr(word.size())};
}

// The commonest length of the lines' longest runs, if that is a whole number of bytes.
std::size_t WidthOfCodes(const TextLines& lines) {
  std::map<std::size_t, std::size_t> counts{{kMostDigits, 0}};
  for (const std::string_view line : lines) {
    const std::size_t digits = LongestHexRun(line).size();
    if (digits >= kFewestDigits && digits % 2 == 0) ++counts[digits];
  }
  const std::size_t width = std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
  if (width > kMostDigits) RefuseInput("holds codes of {} bits, but a code has 64 to 256", 4 * width);
  return width;
}

class HexParser {
 public:
  HexLines Parse(std::string_view text, bool any_width) && {
    const TextLines lines = SplitTextLines(text);
    if (any_width) width_ = WidthOfCodes(lines);
    for (const std::string_view line : lines) {
      const auto [word, rest] = SplitFirstWord(line);
      if (!rest.empty() && RecordOfCode(word, width_)) separators_.Learn(HexTail(rest));
    }
    for (const std::string_view line : lines) {
      ++number_;
      if (line.find_first_not_of(" \t,;\"") != std::string_view::npos && !IsRemark(line)) AddLine(line);
    }
    if (read_.records.empty() && first_title_ > 0) {
      RefuseInput("line {} is not a code of {} hexadecimal digits, and nor is any other", first_title_, width_);
    }
    if (!read_.labels.empty()) read_.labels.resize(read_.records.size());
    return std::move(read_);
  }

 private:
  struct Header {
    char delimiter;
    std::size_t label;
    std::size_t width;
  };

  // Where labels come first, one may start with # too.
  [[nodiscard]] bool IsRemark(std::string_view line) const {
    line = TrimBlanks(line);
    if (line[0] != '#' || LongestHexRun(line).size() != width_) return line[0] == '#';
    if (kCsvDelimiters.find(line[1]) != std::string_view::npos) return false;
    if (labels_first_) RefuseInput("line {} may be a remark or a row: remove it, or put its label in quotes", number_);
    return true;
  }

  void AddLine(std::string_view line) {
    if (header_ ? AddRow(line) : AddCodeFirst(line) || AddCodeLast(line)) return;
    const std::string_view digits = LongestHexRun(line);
    if (read_.records.empty() && !header_ && digits.size() < kFewestDigits && ++titles_ <= kMostTitleRows) {
      NoteTitle(line);
    } else if (digits.size() == width_) {
      RefuseInput("line {}: put the code first or last, apart from its label; or name the column `label` in a header",
                  number_);
    } else {
      RefuseInput("line {}: \"{:.70}\" is not a code of {} hexadecimal digits", number_,
                  digits.size() < kFewestDigits ? line : digits, width_);
    }
  }

  void NoteTitle(std::string_view line) {
    if (first_title_ == 0) first_title_ = number_;
    for (const char delimiter : kCsvDelimiters) {
      const auto cells = SplitCsvRow(line, delimiter);
      if (!cells || cells->size() < 2) continue;
      if (const auto label = FindColumn(*cells, "label")) header_ = {delimiter, *label, cells->size()};
    }
  }

  bool AddRow(std::string_view line) {
    auto cells = SplitCsvRow(line, header_->delimiter);
    if (!cells) RefuseInput(R"(line {}: a quote is out of place; the label " is written """")", number_);
    while (cells->size() > header_->width && cells->back().empty()) cells->pop_back();
    if (cells->size() > header_->width) {
      RefuseInput("line {}: expected {} cells, not {}; a label with a comma needs quotes", number_, header_->width,
                  cells->size());
    }
    cells->resize(header_->width);
    labels_first_ = header_->label == 0;
    const std::string label = std::exchange((*cells)[header_->label], {});
    for (const std::string& cell : *cells) {
      if (const auto record = RecordOfCode(TrimCell(cell), width_)) return Add(*record, label);
    }
    return false;
  }

  bool AddCodeFirst(std::string_view line) {
    const auto [word, rest] = SplitFirstWord(line);
    const auto record = RecordOfCode(word, width_);
    return record && Add(*record, separators_.LabelOf(HexTail(rest)));
  }

  bool AddCodeLast(std::string_view line) {
    line = line.substr(0, line.find_last_not_of(kAroundCodes) + 1);
    const std::size_t start = line.find_last_of(kAroundCodes) + 1;
    const auto record = RecordOfCode(line.substr(start), width_);
    if (!record) return false;
    std::string_view label = TrimBlanks(line.substr(0, start));
    if (IsHexDelimiter(label.back()) && line[start - 1] != '\t') label = TrimBlanks(label.substr(0, label.size() - 1));
    labels_first_ = true;
    return Add(*record, Unquoted(label));
  }

  bool Add(const Record& record, std::string_view label) {
    read_.records.push_back(record);
    if (label.empty()) return true;
    read_.labels.resize(read_.records.size());
    read_.labels.back() = CheckedLabel(label, number_);
    return true;
  }

  HexLines read_;
  std::size_t width_ = kMostDigits;  // Of a code, in digits
  SeparatorUse separators_;
  std::optional<Header> header_;
  bool labels_first_ = false;
  std::size_t number_ = 0;  // Of the line at hand
  std::size_t titles_ = 0;  // Lines before the first code
  std::size_t first_title_ = 0;
};

}  // namespace

HexLines ParseHexLines(std::string_view text, bool any_width) { return HexParser().Parse(text, any_width); }

}  // namespace glyphd
