#include "ocr/inputs.h"

#include <algorithm>

#include "ocr/base/refuse.h"
#include "ocr/formats/checksum.h"
#include "ocr/formats/corrections.h"
#include "ocr/formats/transcription.h"
#include "ocr/image/page_file.h"

namespace glyphd::reader {
namespace {

std::string NameOf(const Input& input) {
  return !input.file.empty() ? input.file.string() : input.name.empty() ? "the image" : input.name;
}

std::optional<PageText> TextOf(const Input& input) {
  if (input.text) return PageText{"the text", *input.text};
  PageText whole{"its transcription"};
  try {
    const auto file = input.file.empty() ? std::nullopt : FindTranscription(input.file);
    if (!file) return std::nullopt;
    whole.file = file->filename().string();
    whole.text = ReadTranscription(*file);
    whole.own = IsUneditedReading(*file);
  } catch (const Error& error) {
    whole.error = fmt::format("{}: {}", whole.file, error.what());
  }
  return whole;
}

bool HasTextsOfPages(const std::filesystem::path& file, const PageFile& pages) {
  for (std::size_t index = 0; index < pages.size(); ++index) {
    if (!pages.Prefix(index).empty() && FindTranscription(NameOfPage(file, pages.Number(index)))) return true;
  }
  return false;
}

Scan ScanOfPixels(const GlyphImage& image) {
  if (image.width < 1 || image.height < 1 ||
      image.pixels.size() != static_cast<std::size_t>(image.width) * image.height) {
    RefuseInput("an image of {} x {} takes a byte a pixel, and at least one, not {}", image.width, image.height,
                image.pixels.size());
  }
  return ScanOf({ToImage({image.width, image.height, {image.pixels.begin(), image.pixels.end()}})});
}

class ScanSource final : public Source {
 public:
  ScanSource(const Input& input, const ReadOptions& options, PageWork work)
      : name_(NameOf(input)),
        pixels_(input.pixels),
        pages_(input.file.empty() ? nullptr
                                  : std::make_shared<PageFile>(input.file, options.pages, options.max_pixels)),
        work_(std::move(work)),
        text_(TextOf(input)) {
    if (text_ && pages_ && pages_->size() > 0 && !pages_->Prefix(0).empty()) PartText();
    if (!text_ && pages_ && HasTextsOfPages(input.file, *pages_)) FindTextsOfPages(input.file);
  }

  std::optional<ReadTask> Next() override {
    const std::size_t count = pages_ ? pages_->size() : 1;
    if (next_ == count) return std::nullopt;
    const int number = pages_ ? pages_->Number(next_) : 0;
    const std::string prefix = pages_ ? pages_->Prefix(next_) : "";
    auto run = [name = name_, pixels = pixels_, pages = pages_, work = work_, index = next_, number, prefix,
                text = parts_.empty() ? text_ : std::move(parts_[next_])] {
      Chunk chunk;
      try {
        chunk = work({pages ? ScanOf(pages->Read(index)) : ScanOfPixels(pixels), name, number,
                      fmt::format("{}: {}", name, prefix), text});
      } catch (const Error& error) {
        chunk.error = prefix + error.what();
      }
      chunk.page = number;
      return chunk;
    };
    return ReadTask{std::move(run), static_cast<double>(++next_) / static_cast<double>(count)};
  }

 private:
  // Where some pages have been corrected, the readings of the others count for nothing.
  void FindTextsOfPages(const std::filesystem::path& file) {
    for (std::size_t index = 0; index < pages_->size(); ++index) {
      parts_.push_back(TextOf({.file = NameOfPage(file, pages_->Number(index))}).value_or(PageText{"its folder"}));
    }
    if (std::ranges::all_of(parts_, [](const PageText& part) { return part.own || part.text.empty(); })) return;
    for (PageText& part : parts_) {
      if (part.own) part.text.clear();
    }
  }

  void PartText() {
    const std::string_view text = std::string_view(text_->text).substr(0, text_->text.find_last_not_of("\f\r\n ") + 1);
    text_->shared = text_->text.find('\f') == std::string::npos;
    if (text_->shared) return;
    parts_.assign(pages_->size(), {text_->file});
    std::size_t start = 0;
    int first_line = 1;
    for (const int index : pages_->IndexesOfBoxPages(static_cast<int>(std::ranges::count(text, '\f')))) {
      const std::string_view part = text.substr(start, text.find('\f', start) - start);
      if (index >= 0)
        parts_[index] = {.file = text_->file, .text = std::string(part), .first_line = first_line, .own = text_->own};
      first_line += static_cast<int>(std::ranges::count(part, '\n'));
      start = std::min(start + part.size() + 1, text.size());
    }
  }

  std::string name_;
  GlyphImage pixels_;
  std::shared_ptr<const PageFile> pages_;
  PageWork work_;
  std::optional<PageText> text_;
  std::vector<PageText> parts_;  // One for each page, from a text with form feeds or from files of their own
  std::size_t next_ = 0;
};

}  // namespace

bool HasTranscription(const std::filesystem::path& file, const ReadOptions& options) {
  return FindTranscription(file) || HasTextsOfPages(file, PageFile(file, options.pages, options.max_pixels));
}

std::unique_ptr<Source> OpenScans(const Input& input, const ReadOptions& options, PageWork work) {
  if (HoldsCorrections(input.file)) return OpenCorrections(input.file, options, std::move(work));
  return std::make_unique<ScanSource>(input, options, std::move(work));
}

Reader ReadScans(const std::vector<Input>& inputs, unsigned threads, const PageWork& work) {
  std::vector<std::filesystem::path> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), NameOf);
  return {std::move(names), {.threads = threads}, [&inputs, work](std::size_t input, const ReadOptions& options) {
            return OpenScans(inputs[input], options, work);
          }};
}

}  // namespace glyphd::reader
