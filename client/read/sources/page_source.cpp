// Page images, a task for each page.
#include "client/read/image/binarise.h"
#include "client/read/image/image_file.h"
#include "client/read/page/cut.h"
#include "client/read/refuse.h"
#include "client/read/sources/source.h"
#include "client/read/text/box_file.h"
#include "client/read/text/text.h"

namespace glyphd {
namespace {

constexpr int kTellingPalePlaces = 4;

class PageSource : public Source {
 public:
  PageSource(const std::filesystem::path& path, const ReadOptions& options)
      : path_(path), options_(options), pages_(ListImagePages(path)) {
    const auto box_path = options.use_boxes ? FindBeside(path, ".box") : std::nullopt;
    if (!box_path) return;
    boxes_.resize(pages_.size());
    try {
      for (LabelledBox& box : ParseBoxFile(ReadTextFile(*box_path))) {
        if (static_cast<std::size_t>(box.page) >= pages_.size()) {
          RefuseInput("line {} is for page {}, but the image's last page is {}, counting from 0", box.line_number,
                      box.page, pages_.size() - 1);
        }
        boxes_[box.page].push_back(std::move(box));
      }
    } catch (const Error& error) {
      RefuseInput("{}: {}", box_path->string(), error.what());
    }
  }

  std::optional<ReadTask> Next() override {
    if (next_ == pages_.size()) return std::nullopt;
    std::optional<std::vector<LabelledBox>> boxes;
    if (!boxes_.empty()) boxes = std::move(boxes_[next_]);
    auto read = [path = path_, page = pages_[next_], number = static_cast<int>(next_), several = pages_.size() > 1,
                 boxes = std::move(boxes), &options = options_] {
      Chunk chunk;
      try {
        const auto [ink, pale_places] = Binarise(DecodeImage(path, page, options.max_pixels));
        chunk = boxes ? CutAtBoxes(*ink, *boxes, options.crops) : CutIntoGlyphs(*ink, options.crops);
        if (pale_places >= kTellingPalePlaces) {
          chunk.warnings.push_back(
              fmt::format("marks in {} places are too pale beside the rest to be read; if they are text, darken them",
                          pale_places));
        }
      } catch (const Error& error) {
        chunk.error = error.what();
      }
      chunk.page = number;
      const std::string prefix = several ? fmt::format("page {}: ", number) : "";
      if (!chunk.error.empty()) chunk.error.insert(0, prefix);
      for (std::string& warning : chunk.warnings) warning.insert(0, prefix);
      return chunk;
    };
    return ReadTask{std::move(read), static_cast<double>(++next_) / static_cast<double>(pages_.size())};
  }

 private:
  std::filesystem::path path_;
  const ReadOptions& options_;
  std::vector<ImagePage> pages_;
  std::vector<std::vector<LabelledBox>> boxes_;  // By page; empty without a .box file
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenPages(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<PageSource>(path, options);
}

}  // namespace glyphd
