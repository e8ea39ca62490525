#include "client/ctl/id_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "client/ctl/console.h"
#include "client/records/csv.h"
#include "glyphd/error.h"
#include "glyphd/record.h"
#include "ocr/base/files.h"
#include "ocr/base/quoting.h"
#include "ocr/base/text.h"

namespace glyphd::ctl {
namespace {

constexpr std::size_t kMostListBytes = 1 << 30;
constexpr std::size_t kMostListedIds = 1'000'000;

std::uint32_t ParseId(std::string_view text) {
  std::string_view digits = TrimCell(text);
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

void SortById(std::vector<NewLabel>& labels) {
  if (!std::ranges::is_sorted(labels, {}, &NewLabel::id)) std::ranges::stable_sort(labels, {}, &NewLabel::id);
  const auto clash = std::ranges::adjacent_find(
      labels, [](const NewLabel& one, const NewLabel& next) { return one.id == next.id && one.label != next.label; });
  if (clash != labels.end()) {
    const std::string where = clash[1].line == 0 ? "" : fmt::format("line {}: ", clash[1].line);
    throw Error(ErrorKind::kInvalid, fmt::format("{}id {} is given two labels, {} and {}", where, clash->id,
                                                 JsonString(clash->label), JsonString(clash[1].label)));
  }
  labels.erase(std::ranges::unique(labels, {}, &NewLabel::id).begin(), labels.end());
}

// Puts where() before the message of what `work` throws.
template <class Where, class Work>
void Locating(Where where, Work work) try {
  work();
} catch (const Error& error) {
  throw Error(error.Kind(), fmt::format("{}: {}", where(), error.what()));
}

void ForEachTableRow(const std::string& path, const std::vector<std::string_view>& columns, const RowVisitor& visit) {
  const std::string text = ReadWhole(path, kMostListBytes);
  const auto visit_filled = [&](std::size_t line, std::span<const std::string> cells) {
    // A row of results with no match has neither id nor label.
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    Locating([&] { return fmt::format("line {}", line); }, [&] { visit(line, cells); });
  };
  Locating([&] { return path; }, [&] { ReadTable(text, columns, visit_filled); });
}

}  // namespace

std::vector<std::uint32_t> ParseIdsArgument(const std::string& argument) {
  std::vector<std::uint32_t> ids;
  if (argument == kStandardStream || argument.find_first_not_of("0123456789,- ") != std::string::npos) {
    ForEachTableRow(argument, {"id"}, [&](std::size_t, auto cells) { AppendIds(cells[0], ids); });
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

std::vector<NewLabel> ParseLabelsArguments(const std::vector<std::string>& arguments) {
  std::vector<NewLabel> labels;
  if (arguments.size() == 1) {
    ForEachTableRow(arguments[0], {"id", "label"}, [&](std::size_t line, auto cells) {
      labels.push_back({ParseId(cells[0]), static_cast<std::uint32_t>(line), std::string(WithoutGuard(cells[1]))});
    });
    Locating([&] { return arguments[0]; },
             [&] {
               for (const NewLabel& each : labels) CheckedLabel(each.label, each.line);
               SortById(labels);
             });
    return labels;
  }
  if (arguments.size() % 2 != 0) throw UsageError("give a label after each id, or one CSV file");
  try {
    for (std::size_t i = 0; i < arguments.size(); i += 2)
      labels.push_back({ParseId(arguments[i]), 0, arguments[i + 1]});
    SortById(labels);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return labels;
}

}  // namespace glyphd::ctl
