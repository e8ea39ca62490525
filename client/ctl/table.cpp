#include "client/ctl/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include <boost/algorithm/string/predicate.hpp>

#include "client/output/quoting.h"
#include "glyphd/error.h"

namespace glyphd::ctl {
namespace {

constexpr std::string_view kDelimiters = ",;\t";
constexpr std::size_t kRowsSearchedForHeader = 20;

[[noreturn]] void RefuseLine(std::size_t line, std::string_view why) {
  throw Error(ErrorKind::kInvalid, fmt::format("line {}: {}", line, why));
}

class CsvRows {
 public:
  CsvRows(std::string_view text, char delimiter) : rest_(text), ends_{delimiter, '\r', '\n'} {}

  // The next row that holds anything.
  std::optional<TableRow> Next() {
    while (!rest_.empty()) {
      TableRow row{.line = line_};
      do {
        row.cells.push_back(Cell());
      } while (Take(ends_[0]));
      Take('\r');
      Take('\n');
      ++line_;
      if (std::ranges::any_of(row.cells, [](const auto& cell) { return !Trimmed(cell).empty(); })) return row;
    }
    return std::nullopt;
  }

 private:
  bool Take(char letter) {
    const bool there = rest_.starts_with(letter);
    rest_.remove_prefix(there ? 1 : 0);
    return there;
  }

  std::string_view TakeUntil(std::string_view any_of) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(any_of));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Spaces around a cell are padding, unless they are quoted or it is one space and nothing else.
  std::string Cell() {
    const std::size_t start = rest_.find_first_not_of(' ');
    if (start == std::string_view::npos || rest_[start] != '"') {
      const std::string_view cell = TakeUntil(ends_);
      return std::string(cell == " " ? cell : Trimmed(cell));
    }
    rest_.remove_prefix(start + 1);
    std::string cell(TakeUntil("\""));
    bool closed = Take('"');
    for (; closed && Take('"'); closed = Take('"')) cell.append("\"").append(TakeUntil("\""));
    if (!closed || !Trimmed(TakeUntil(ends_)).empty()) {
      RefuseLine(line_, R"(a quote is out of place; the label " is written """")");
    }
    line_ += std::ranges::count(cell, '\n');
    return cell;
  }

  std::string_view rest_;
  std::string ends_;
  std::size_t line_ = 1;
};

struct TableLayout {
  CsvRows rows;
  std::vector<std::size_t> positions;  // Of the columns asked for
  std::size_t width;
};

std::optional<TableLayout> BelowHeader(CsvRows rows, const std::vector<std::string_view>& columns) try {
  for (std::size_t searched = 0; searched < kRowsSearchedForHeader; ++searched) {
    const std::optional<TableRow> row = rows.Next();
    if (!row) break;
    std::vector<std::size_t> positions;
    for (const std::string_view name : columns) {
      const auto found = std::ranges::find_if(
          row->cells, [&](const std::string& cell) { return boost::iequals(Trimmed(cell), name); });
      if (found != row->cells.end()) positions.push_back(found - row->cells.begin());
    }
    if (positions.size() == columns.size()) return TableLayout{rows, positions, row->cells.size()};
  }
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // The quotes do not fit this delimiter.
}

TableLayout FindLayout(std::string_view text, const std::vector<std::string_view>& columns) {
  for (const char delimiter : kDelimiters) {
    if (auto layout = BelowHeader({text, delimiter}, columns)) return *layout;
  }
  const std::size_t first = text.find_first_of(kDelimiters);
  TableLayout layout{{text, first == std::string_view::npos ? ',' : text[first]}, {}, columns.size()};
  while (layout.positions.size() < columns.size()) layout.positions.push_back(layout.positions.size());
  return layout;
}

}  // namespace

std::vector<TableRow> ReadTable(std::string_view text, const std::vector<std::string_view>& columns) {
  if (const std::string valid = ValidUtf8(text); valid != text || text.find('\0') != std::string_view::npos) {
    const auto bad = std::min(std::ranges::mismatch(text, valid).in1, std::ranges::find(text, '\0'));
    RefuseLine(1 + std::count(text.begin(), bad, '\n'), "this is not UTF-8 text: save the file as \"CSV UTF-8\"");
  }
  if (constexpr std::string_view kMark = "\uFEFF"; text.starts_with(kMark)) text.remove_prefix(kMark.size());

  TableLayout layout = FindLayout(text, columns);
  std::vector<TableRow> table;
  while (std::optional<TableRow> row = layout.rows.Next()) {
    if (row->cells.size() > layout.width || row->cells.size() <= std::ranges::max(layout.positions)) {
      RefuseLine(row->line,
                 fmt::format("expected {} cell{} ({}), not {}; a label with a comma needs quotes", layout.width,
                             layout.width == 1 ? "" : "s", fmt::join(columns, ", "), row->cells.size()));
    }
    table.push_back({.line = row->line});
    for (const std::size_t position : layout.positions) table.back().cells.push_back(std::move(row->cells[position]));
  }
  return table;
}

std::string_view Trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace glyphd::ctl
