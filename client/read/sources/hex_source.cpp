// 256-bit codes, one a line: 64 hexadecimal digits, then perhaps a label.
#include <algorithm>
#include <charconv>

#include "client/read/refuse.h"
#include "client/read/sources/source.h"
#include "client/read/text/labels_file.h"
#include "client/read/text/text.h"

namespace glyphd {
namespace {

constexpr std::size_t kCodeDigits = 64;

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
    if (line.starts_with("0x") || line.starts_with("0X")) line.remove_prefix(2);
    const std::string_view digits = line.substr(0, line.find_first_of(" \t,;"));
    Record record;
    bool valid = digits.size() == kCodeDigits;
    for (std::size_t pair = 0; valid && pair < record.cells.size(); ++pair) {
      const char* first = &digits[2 * pair];
      valid = std::from_chars(first, first + 2, record.cells[pair], 16).ptr == first + 2;
    }
    if (!valid) RefuseInput("line {}: \"{:.70}\" is not a code of {} hexadecimal digits", number, digits, kCodeDigits);
    records_.push_back(record);
    if (line.size() <= kCodeDigits + 1) return;
    labels_.resize(records_.size());
    labels_.back() = CheckedLabel(TrimBlanks(line.substr(kCodeDigits + 1)), number);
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
