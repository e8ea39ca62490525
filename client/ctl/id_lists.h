// Ids and labels, from the command line and from files. Each function throws Error naming the file and line, or
// UsageError for the command line.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace glyphd::ctl {

// Ids and ranges such as "3,7,10-19", in the order given; anything else names a file with one of those a line, or a
// CSV with an `id` column.
std::vector<std::uint32_t> ParseIdsArgument(const std::string& argument);

struct NewLabel {
  std::uint32_t id;
  std::uint32_t line;  // In its file, or 0
  std::string label;
};

// Ids and labels in turn, or the name of one CSV file with `id` and `label` columns. Each id comes once, in order.
std::vector<NewLabel> ParseLabelsArguments(const std::vector<std::string>& arguments);

}  // namespace glyphd::ctl
