#include "client/read/text/labels_file.h"

#include <algorithm>

#include "client/read/refuse.h"
#include "client/read/sources/npy_numbers.h"
#include "client/read/text/text.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

// A blank line is nothing, a space is a label, and the empty label needs a line: only the count tells which is meant.
std::vector<std::string> ParseLabelLines(std::string_view text, std::uint64_t count) {
  std::vector<std::string> labels;
  for (const std::string_view line : SplitTextLines(text)) {
    labels.push_back(CheckedLabel(line == " " ? line : TrimBlanks(line), labels.size() + 1));
  }
  if (labels.size() != count) std::erase(labels, "");
  if (labels.size() > count) std::erase(labels, " ");
  return labels;
}

std::vector<std::string> ReadNumberLabels(const std::filesystem::path& path) {
  NpyReader reader(path);
  const NpyHeader& header = reader.Header();
  if (!HoldsNumbers(header) || header.row_bytes != header.item_bytes) {
    RefuseInput("holds {}, not a list of numbers; other labels go in a text file, one a line", header.Describe());
  }
  std::vector<std::string> labels;
  for (const double number : ToNumbers(header, reader.ReadRows(reader.RowsLeft()))) {
    labels.push_back(fmt::format("{}", number));
  }
  return labels;
}

}  // namespace

std::vector<std::string> ReadLabelsFor(const std::filesystem::path& input, const ReadOptions& options,
                                       std::uint64_t count) {
  const auto path = options.labels.empty() ? FindBeside(input, ".labels") : options.labels;
  if (!path) return {};
  try {
    auto labels =
        LowerExtension(*path) == ".npy" ? ReadNumberLabels(*path) : ParseLabelLines(ReadTextFile(*path), count);
    if (labels.size() != count) {
      RefuseInput("has {} labels for {} glyphs: give one a line, with no heading", labels.size(), count);
    }
    return labels;
  } catch (const Error& error) {
    RefuseInput("{}: {}", path->string(), error.what());
  }
}

}  // namespace glyphd
