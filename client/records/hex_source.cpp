// Files of 256-bit codes. Every line is checked first, so that a file with a fault gives nothing rather than a part.
#include <utility>

#include "client/records/hex_lines.h"
#include "client/records/labels_file.h"
#include "client/records/source.h"
#include "ocr/base/text.h"

namespace glyphd {
namespace {

class HexSource : public Source {
 public:
  HexSource(const std::filesystem::path& path, const ReadOptions& options) : options_(options) {
    HexLines lines = ParseHexLines(ReadTextFile(path));
    records_ = std::move(lines.records);
    given_ = ReadLabelsFor(path, options, records_.size());
    if (given_.labels.empty()) given_.labels = std::move(lines.labels);
  }

  std::optional<ReadTask> Next() override {
    if (next_ == records_.size()) return std::nullopt;
    Chunk chunk{.warnings = std::exchange(given_.warnings, {})};
    for (; next_ < records_.size() && chunk.records.size() < options_.chunk_records; ++next_) {
      chunk.records.push_back(records_[next_]);
      if (!given_.labels.empty()) chunk.labels.push_back(std::move(given_.labels[next_]));
    }
    return FinishedTask(std::move(chunk), static_cast<double>(next_) / static_cast<double>(records_.size()));
  }

 private:
  const ReadOptions& options_;
  std::vector<Record> records_;
  LabelList given_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenHexLines(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<HexSource>(path, options);
}

}  // namespace glyphd
