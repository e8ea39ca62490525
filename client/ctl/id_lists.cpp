#include "client/ctl/id_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "client/ctl/console.h"
#include "client/ctl/files.h"
#include "client/ctl/table.h"
#include "client/output/quoting.h"
#include "glyphd/error.h"
#include "glyphd/record.h"

namespace glyphd::ctl {
namespace {

constexpr std::size_t kMostListBytes = 64 * 1024 * 1024;
constexpr std::size_t kMostListedIds = 1'000'000;

std::uint32_t ParseId(std::string_view text) {
  std::string_view digits = Trimmed(text);
  // Data frames write whole numbers so, once a column has a gap.
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  std::uint32_t id = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), id);
  if (error != std::errc() || end != digits.data() + digits.size() || id == kNoMatch) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} is not an id: a whole number, in digits alone, below {}",
                                                 JsonString(text.substr(0, 40)), kNoMatch));
  }
  return id;
}

void AppendIds(std::string_view id_or_range, std::vector<std::uint32_t>& ids) {
  const std::size_t dash = id_or_range.find('-', 1);
  const std::uint32_t first = ParseId(id_or_range.substr(0, dash));
  const std::uint32_t last = dash == std::string_view::npos ? first : ParseId(id_or_range.substr(dash + 1));
  if (last < first) throw Error(ErrorKind::kInvalid, fmt::format("the range {} runs backwards", id_or_range));
  if (ids.size() + (last - first) >= kMostListedIds) {
    throw Error(ErrorKind::kLimit, fmt::format("more than the limit of {} ids", kMostListedIds));
  }
  for (std::uint32_t id = first; id <= last; ++id) ids.push_back(id);
}

void AddLabel(std::uint32_t id, std::string_view label, std::map<std::uint32_t, std::string>& labels) {
  if (const std::string& earlier = labels.try_emplace(id, label).first->second; earlier != label) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("id {} is given two labels, {} and {}", id, JsonString(earlier), JsonString(label)));
  }
}

template <class Visitor>
void ForEachTableRow(const std::string& path, const std::vector<std::string_view>& columns, Visitor visit) {
  const std::string text = ReadWhole(path, kMostListBytes);
  std::string where;
  try {
    for (const TableRow& row : ReadTable(text, columns)) {
      where = fmt::format("line {}: ", row.line);
      // A row of results with no match has neither id nor label.
      if (std::ranges::any_of(row.cells, [](const auto& cell) { return !cell.empty(); })) visit(row.cells);
    }
  } catch (const Error& error) {
    throw Error(error.Kind(), fmt::format("{}: {}{}", path, where, error.what()));
  }
}

}  // namespace

std::vector<std::uint32_t> ParseIdsArgument(const std::string& argument) {
  std::vector<std::uint32_t> ids;
  if (argument == kStandardStream || argument.find_first_not_of("0123456789,- ") != std::string::npos) {
    ForEachTableRow(argument, {"id"}, [&](const auto& cells) { AppendIds(cells[0], ids); });
    return ids;
  }
  try {
    for (std::size_t start = 0, end = 0; start < argument.size(); start = end + 1) {
      end = std::min(argument.size(), argument.find_first_of(", ", start));
      if (end > start) AppendIds(std::string_view(argument).substr(start, end - start), ids);
    }
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return ids;
}

std::map<std::uint32_t, std::string> ParseLabelsArguments(const std::vector<std::string>& arguments) {
  std::map<std::uint32_t, std::string> labels;
  if (arguments.size() == 1) {
    ForEachTableRow(arguments[0], {"id", "label"},
                    [&](const auto& cells) { AddLabel(ParseId(cells[0]), WithoutGuard(cells[1]), labels); });
    return labels;
  }
  if (arguments.size() % 2 != 0) throw UsageError("give a label after each id, or one CSV file");
  try {
    for (std::size_t i = 0; i < arguments.size(); i += 2) AddLabel(ParseId(arguments[i]), arguments[i + 1], labels);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return labels;
}

}  // namespace glyphd::ctl
