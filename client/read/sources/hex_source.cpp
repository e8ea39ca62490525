// 256-bit codes, one a line: 64 hexadecimal digits, then perhaps a label.
#include <algorithm>
#include <charconv>

#include <boost/algorithm/string/replace.hpp>

#include "client/read/refuse.h"
#include "client/read/sources/source.h"
#include "client/read/text/labels_file.h"
#include "client/read/text/text.h"

namespace glyphd {
namespace {

constexpr std::size_t kCodeDigits = 64;

// As a spreadsheet quotes a cell.
std::string Unquoted(std::string_view cell) {
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return std::string(cell);
  return boost::algorithm::replace_all_copy(std::string(cell.substr(1, cell.size() - 2)), R"("")", R"(")");
}

class HexSource : public Source {
 public:
  // Checks every line first, so that a file with a fault gives nothing rather than a part.
  HexSource(const std::filesystem::path& path, const ReadOptions& options) : options_(options) {
    const std::string text = ReadTextFile(path);
    std::size_t number = 0;
    for (const std::string_view line : SplitTextLines(text)) AddLine(TrimBlanks(line), ++number);
    if (!labels_.empty()) labels_.resize(records_.size());
    if (auto labels = ReadLabelsFor(path, options, records_.size()); !labels.empty()) labels_ = std::move(labels);
  }

  std::optional<ReadTask> Next() override {
    if (next_ == records_.size()) return std::nullopt;
    Chunk chunk;
    for (; next_ < records_.size() && chunk.records.size() < options_.chunk_records; ++next_) {
      chunk.records.push_back(records_[next_]);
      if (!labels_.empty()) chunk.labels.push_back(std::move(labels_[next_]));
    }
    return FinishedTask(std::move(chunk), static_cast<double>(next_) / static_cast<double>(records_.size()));
  }

 private:
  void AddLine(std::string_view line, std::size_t number) {
    if (line.empty() || line[0] == '#') return;
    const std::string_view first = line.substr(0, line.find_first_of(" \t,;"));
    const std::string code = Unquoted(first);
    const std::string_view digits =
        std::string_view(code).substr(code.starts_with("0x") || code.starts_with("0X") ? 2 : 0);
    Record record;
    bool valid = digits.size() == kCodeDigits;
    for (std::size_t pair = 0; valid && pair < record.cells.size(); ++pair) {
      const char* start = &digits[2 * pair];
      valid = std::from_chars(start, start + 2, record.cells[pair], 16).ptr == start + 2;
    }
    if (!valid) RefuseInput("line {}: \"{:.70}\" is not a code of {} hexadecimal digits", number, digits, kCodeDigits);
    records_.push_back(record);
    std::string_view label = TrimBlanks(line.substr(first.size()));
    // After a blank, a comma or semicolon belongs to the label, unless a blank follows it too.
    const bool separated = label.starts_with(',') || label.starts_with(';');
    if (separated && (label.size() == line.size() - first.size() || label.find_first_of(" \t") == 1))
      label = TrimBlanks(label.substr(1));
    if (label.empty()) return;
    labels_.resize(records_.size());
    labels_.back() = CheckedLabel(Unquoted(label), number);
  }

  const ReadOptions& options_;
  std::vector<Record> records_;
  std::vector<std::string> labels_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenHexLines(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<HexSource>(path, options);
}

}  // namespace glyphd
