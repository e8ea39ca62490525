// CSV files as spreadsheets and people save them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace glyphd::ctl {

struct TableRow {
  std::size_t line;                // From 1
  std::vector<std::string> cells;  // One per column asked for
};

// The `columns` of each row of `text`, which is UTF-8 cut by commas, semicolons or tabs. A header that names them may
// put them in any order, among others, and below a title; without one, the file holds just these, in this order.
// Empty rows are skipped. Throws Error (kInvalid) naming the line.
std::vector<TableRow> ReadTable(std::string_view text, const std::vector<std::string_view>& columns);

// Without spaces, tabs or no-break spaces at either end.
std::string_view Trimmed(std::string_view text);

}  // namespace glyphd::ctl
