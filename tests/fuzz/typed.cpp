// Any text is a table, codes, labels or page ranges that are sound, or else an Error. The first byte chooses the
// reader.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "client/records/csv.h"
#include "client/records/hex_lines.h"
#include "client/records/label_lines.h"
#include "glyphd/error.h"
#include "ocr/image/page_ranges.h"
#include "proto/utf8.h"
#include "tests/fuzz/require.h"

namespace glyphd {
namespace {

void CheckLabels(const std::vector<std::string>& labels) {
  for (const std::string& label : labels) {
    Require(label.size() <= 255 && Utf8PrefixLength(label) == label.size(), "a library would refuse a label");
  }
}

void CheckTable(std::string_view text) {
  constexpr std::array<std::string_view, 2> kColumns{"id", "label"};
  std::size_t last_line = 0;
  ReadTable(text, kColumns, [&](std::size_t line, std::span<const std::string> cells) {
    Require(cells.size() == kColumns.size() && line > last_line, "a row is out of order, or lacks a cell");
    last_line = line;
  });
}

void CheckCodes(std::string_view text) {
  const HexLines read = ParseHexLines(text);
  Require(read.labels.empty() || read.labels.size() == read.records.size(), "labels and codes differ in number");
  Require(read.records.size() <= text.size() / 64, "there are more codes than digits for them");
  CheckLabels(read.labels);
}

void CheckLabelLines(std::string_view text, std::uint64_t count) {
  const LabelList list = ParseLabelLines(text, count);
  Require(list.labels.size() == count, "labels and glyphs differ in number");
  CheckLabels(list.labels);
}

void CheckPages(std::string_view text, int count) {
  const std::vector<int> pages = reader::ChoosePages(reader::ParsePageRanges(text), count);
  Require(!pages.empty() && pages.front() >= 0 && pages.back() < count && std::ranges::is_sorted(pages),
          "the pages are not the file's, in its order");
}

}  // namespace
}  // namespace glyphd

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  if (size == 0) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  const int reader = data[0] % 4;
  const int count = data[0] / 4;
  try {
    if (reader == 0) glyphd::CheckTable(text);
    if (reader == 1) glyphd::CheckCodes(text);
    if (reader == 2) glyphd::CheckLabelLines(text, count);
    if (reader == 3) glyphd::CheckPages(text, count);
  } catch (const glyphd::Error& error) {
    glyphd::Require(*error.what() != '\0', "the error names no cause");
  }
  return 0;
}
