// Page images, a task for each page.
#include "client/records/source.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/box_file.h"
#include "ocr/image/page_file.h"
#include "ocr/recognise/plain_cuts.h"

namespace glyphd {
namespace {

class PageSource : public Source {
 public:
  PageSource(const std::filesystem::path& path, const ReadOptions& options)
      : options_(options), pages_(std::make_shared<PageFile>(path, options.pages, options.max_pixels)) {
    const auto box_path = options.use_boxes ? FindBeside(path, ".box") : std::nullopt;
    if (!box_path) return;
    try {
      const std::string text = ReadTextFile(*box_path);
      if (TextOfLineBoxes(text)) return;
      std::vector<LabelledBox> boxes = ParseBoxFile(text);
      boxes_.resize(pages_->size());
      int highest = 0;
      for (const LabelledBox& box : boxes) highest = std::max(highest, box.page);
      const std::vector<int> indexes = pages_->IndexesOfBoxPages(highest);
      for (LabelledBox& box : boxes) {
        if (box.page >= std::ssize(indexes)) {
          RefuseInput("line {} is for page {}, but the image's last page is {}, counting from 0", box.line_number,
                      box.page, indexes.size() - 1);
        }
        if (indexes[box.page] >= 0) boxes_[indexes[box.page]].push_back(std::move(box));
      }
    } catch (const Error& error) {
      RefuseInput("{}: {}", box_path->string(), error.what());
    }
  }

  std::optional<ReadTask> Next() override {
    if (next_ == pages_->size()) return std::nullopt;
    std::optional<std::vector<LabelledBox>> boxes;
    if (!boxes_.empty()) boxes = std::move(boxes_[next_]);
    auto read = [pages = pages_, index = next_, boxes = std::move(boxes), crops = options_.crops] {
      Chunk chunk;
      try {
        const Scan scan = ScanOf(pages->Read(index));
        chunk = boxes ? CutAtBoxes(scan, *boxes, crops) : CutIntoGlyphs(LayOut(scan), crops);
      } catch (const Error& error) {
        chunk.error = error.what();
      }
      chunk.page = pages->Number(index);
      const std::string prefix = pages->Prefix(index);
      if (!chunk.error.empty()) chunk.error.insert(0, prefix);
      for (std::string& warning : chunk.warnings) warning.insert(0, prefix);
      return chunk;
    };
    return ReadTask{std::move(read), static_cast<double>(++next_) / static_cast<double>(pages_->size())};
  }

  [[nodiscard]] bool HoldsUncutPages() const override { return boxes_.empty(); }

 private:
  const ReadOptions& options_;
  std::shared_ptr<const PageFile> pages_;
  std::vector<std::vector<LabelledBox>> boxes_;  // By page; empty without a .box file
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenPages(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<PageSource>(path, options);
}

}  // namespace glyphd
