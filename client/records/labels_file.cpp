#include "client/records/record_files.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

// Far more than the longest labels and any stray lines.
std::uint64_t MostLabelsBytes(std::uint64_t count) { return (1 << 20) + 512 * count; }

LabelList ReadNumberLabels(const std::filesystem::path& path, std::uint64_t count) {
  NpyReader reader(path);
  const NpyHeader& header = reader.Header();
  if (!HoldsNumbers(header) || header.row_bytes != header.item_bytes) {
    RefuseInput("holds {}, not a list of numbers; other labels go in a text file, one a line", header.Describe());
  }
  if (reader.RowsLeft() != count) RefuseInput("has {} labels for {} glyphs", reader.RowsLeft(), count);
  std::vector<std::string> labels;
  for (const double number : ToNumbers(header, reader.ReadRows(reader.RowsLeft()))) {
    labels.push_back(fmt::format("{}", number));
  }
  return {std::move(labels)};
}

}  // namespace

LabelList ReadLabelsFor(const std::filesystem::path& input, const ReadOptions& options, std::uint64_t count) {
  const auto path = options.labels.empty() ? FindBeside(input, ".labels") : options.labels;
  if (!path) return {};
  try {
    std::error_code error;
    if (const auto size = std::filesystem::file_size(*path, error); !error && size > MostLabelsBytes(count)) {
      RefuseInput("has {} bytes, which is too many for the labels of {} glyphs", size, count);
    }
    LabelList list =
        LowerExtension(*path) == ".npy" ? ReadNumberLabels(*path, count) : ParseLabelLines(ReadTextFile(*path), count);
    for (std::string& warning : list.warnings) warning.insert(0, path->string() + ": ");
    return list;
  } catch (const Error& error) {
    RefuseInput("{}: {}", path->string(), error.what());
  }
}

}  // namespace glyphd
