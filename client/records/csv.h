// CSV as spreadsheets and people save it. What is thrown here is Error (kInvalid), which names the line.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace glyphd {

inline constexpr std::string_view kCsvDelimiters = ",;\t";

// A title may stand above a header, in up to this many rows.
inline constexpr std::size_t kMostTitleRows = 20;

// The cells of one row, without their quotes. Nothing if a quote is out of place.
std::optional<std::vector<std::string>> SplitCsvRow(std::string_view row, char delimiter);

// Where `name` is among the cells of a header, in any case.
std::optional<std::size_t> FindColumn(std::span<const std::string> header, std::string_view name);

// Is given a row's line, from 1, and one cell for each column asked for.
using RowVisitor = std::function<void(std::size_t, std::span<const std::string>)>;

// Visits the `columns` of each row of `text`, which is UTF-8. A header that names them may put them in any order, among
// others, and below a title; without one, the file holds just these, in this order. Empty rows are skipped.
void ReadTable(std::string_view text, std::span<const std::string_view> columns, const RowVisitor& visit);

// Without spaces, tabs or no-break spaces at either end.
std::string_view TrimCell(std::string_view text);

}  // namespace glyphd
