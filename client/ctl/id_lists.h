// Ids and labels, from the command line and from files. Each function throws Error naming the file and line, or
// UsageError for the command line.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace glyphd::ctl {

// Ids and ranges such as "3,7,10-19", in the order given; anything else names a file with one of those a line, or a
// CSV with an `id` column.
std::vector<std::uint32_t> ParseIdsArgument(const std::string& argument);

// Ids and labels in turn, or the name of one CSV file with `id` and `label` columns.
std::map<std::uint32_t, std::string> ParseLabelsArguments(const std::vector<std::string>& arguments);

}  // namespace glyphd::ctl
