#include "client/records/csv.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd {
namespace {

constexpr std::size_t kMostCsvCells = 16384;  // As in a spreadsheet

struct CsvRow {
  std::size_t line;
  std::vector<std::string> cells;
  bool well_quoted = true;
};

// Two lone quotes, each a label, would take the rows between them for one cell. Then the row's first and last line
// would each pass for a row, with an id and as many cells.
bool SwallowsRows(std::string_view row, char delimiter, std::size_t cells) {
  const auto passes = [&](std::string_view line) {
    return std::ranges::count(line, delimiter) + std::size_t{1} >= cells &&
           line.find_first_of("0123456789") != std::string_view::npos;
  };
  const std::size_t first_end = row.find_first_of("\r\n");
  return first_end != std::string_view::npos && passes(row.substr(0, first_end)) &&
         passes(row.substr(row.find_last_of("\r\n")));
}

class CsvRows {
 public:
  CsvRows(std::string_view text, char delimiter) : rest_(text), ends_{delimiter, '\r', '\n'} {}

  // The next row that holds anything.
  std::optional<CsvRow> Next() {
    while (!rest_.empty()) {
      if (TakeLineEnd()) continue;
      CsvRow row = TakeRow();
      const auto is_filled = [](const std::string& cell) { return !TrimCell(cell).empty(); };
      if (!row.well_quoted || std::ranges::any_of(row.cells, is_filled)) return row;
    }
    return std::nullopt;
  }

  // Up to the end of its last line. Cells past kMostCsvCells are left out.
  CsvRow TakeRow() {
    CsvRow row{.line = line_};
    const std::string_view start = rest_;
    do {
      std::string cell = TakeCell(row.well_quoted);
      if (row.cells.size() < kMostCsvCells) row.cells.push_back(std::move(cell));
    } while (Take(ends_[0]));
    row.well_quoted &= !SwallowsRows(start.substr(0, start.size() - rest_.size()), ends_[0], row.cells.size());
    return row;
  }

 private:
  bool Take(char letter) {
    const bool there = rest_.starts_with(letter);
    rest_.remove_prefix(there ? 1 : 0);
    return there;
  }

  bool TakeLineEnd() {
    const bool returned = Take('\r');
    if (!Take('\n') && !returned) return false;
    ++line_;
    return true;
  }

  std::string_view TakeUntil(std::string_view any_of) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(any_of));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Spaces around a cell are padding, unless they are quoted or it is one space and nothing else.
  std::string TakeCell(bool& well_quoted) {
    const std::size_t start = rest_.find_first_not_of(' ');
    if (start == std::string_view::npos || rest_[start] != '"') {
      const std::string_view cell = TakeUntil(ends_);
      return std::string(cell == " " ? cell : TrimCell(cell));
    }
    rest_.remove_prefix(start + 1);
    std::string cell(TakeUntil("\""));
    bool closed = Take('"');
    for (; closed && Take('"'); closed = Take('"')) cell.append("\"").append(TakeUntil("\""));
    well_quoted &= TrimCell(TakeUntil(ends_)).empty() && closed;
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

std::optional<TableLayout> BelowHeader(CsvRows rows, std::span<const std::string_view> columns) {
  for (std::size_t searched = 0; searched < kMostTitleRows; ++searched) {
    const std::optional<CsvRow> row = rows.Next();
    if (!row || !row->well_quoted) break;
    std::vector<std::size_t> positions;
    for (const std::string_view name : columns) {
      if (const auto position = FindColumn(row->cells, name)) positions.push_back(*position);
    }
    if (positions.size() == columns.size()) return TableLayout{rows, positions, row->cells.size()};
  }
  return std::nullopt;
}

TableLayout FindLayout(std::string_view text, std::span<const std::string_view> columns) {
  for (const char delimiter : kCsvDelimiters) {
    if (auto layout = BelowHeader({text, delimiter}, columns)) return *layout;
  }
  const auto* first = std::ranges::find_first_of(text, kCsvDelimiters);
  TableLayout layout{{text, first == text.end() ? ',' : *first}, {}, columns.size()};
  while (layout.positions.size() < columns.size()) layout.positions.push_back(layout.positions.size());
  return layout;
}

}  // namespace

std::optional<std::vector<std::string>> SplitCsvRow(std::string_view row, char delimiter) {
  CsvRow split = CsvRows(row, delimiter).TakeRow();
  if (!split.well_quoted) return std::nullopt;
  return std::move(split.cells);
}

std::optional<std::size_t> FindColumn(std::span<const std::string> header, std::string_view name) {
  const auto small = [](unsigned char character) { return std::tolower(character); };
  for (std::size_t position = 0; position < header.size(); ++position) {
    if (std::ranges::equal(TrimCell(header[position]), name, {}, small, small)) return position;
  }
  return std::nullopt;
}

void ReadTable(std::string_view text, std::span<const std::string_view> columns, const RowVisitor& visit) {
  TableLayout layout = FindLayout(CheckedText(text, /*for_labels=*/true), columns);
  std::vector<std::string> cells;
  while (std::optional<CsvRow> row = layout.rows.Next()) {
    if (!row->well_quoted) RefuseInput(R"(line {}: a quote is out of place; the label " is written """")", row->line);
    if (row->cells.size() > layout.width || row->cells.size() <= std::ranges::max(layout.positions)) {
      RefuseInput("line {}: expected {} cell{} ({}), not {}; a label with a comma needs quotes", row->line,
                  layout.width, layout.width == 1 ? "" : "s", fmt::join(columns, ", "), row->cells.size());
    }
    cells.clear();
    for (const std::size_t position : layout.positions) cells.push_back(std::move(row->cells[position]));
    visit(row->line, cells);
  }
}

std::string_view TrimCell(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace glyphd
