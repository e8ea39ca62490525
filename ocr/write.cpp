// Write: pages to one file, or to a file each.
#include <map>
#include <system_error>

#include "glyphd/reader.h"
#include "ocr/base/files.h"
#include "ocr/base/refuse.h"
#include "ocr/formats/document.h"
#include "ocr/formats/input_guard.h"
#include "ocr/formats/page_pictures.h"
#include "ocr/formats/transcription_finder.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {

class Writer::State {
 public:
  State(const std::filesystem::path& output, const WriteOptions& options)
      : guard_(options.inputs, options.use_boxes, options.texts),
        format_(PageFormatNamed(options.format)),
        to_{{}, options.library} {
    if (!options.format.empty() && format_ == nullptr) {
      throw UsageError(fmt::format("no format {} for pages: there are {}", options.format, kPageFormatNames));
    }
    if (NamesAFolder(output)) {
      folder_ = output;
    } else if (const PageFormat* named = PageFormatOfFile(output, format_)) {
      format_ = named;
    }
    if (format_ == nullptr) {
      throw UsageError(fmt::format("{} names no format: give one of {}", output.string(), kPageFormatNames));
    }
    if (folder_.empty()) Open(output);  // So that a file which cannot be written is known before the work
  }

  void Add(const Page& page) {
    const bool pdf = format_->make == MakePdf;  // It has a place for every page of its inputs, read or not
    if (!page.error.empty() && !pdf) return;
    const bool needs_image =
        pdf || format_->make == MakeProof || format_->make == MakeAlto || format_->make == MakePageXml;
    if (std::error_code ignored; needs_image && page.error.empty() && !std::filesystem::exists(page.source, ignored)) {
      RefuseInput("{} is not a file, and the format {} needs the page's image: save it, and read that file",
                  page.source, format_->name);
    }
    const bool same_input = std::exchange(source_, page.source) == page.source && page.number > number_;
    number_ = page.number;
    if (!folder_.empty() && !(pdf && same_input)) {
      Commit();
      OpenInFolder(page, !pdf && page.pages_in_file > 1);
    }
    if (!document_) document_ = format_->make(file_->Stream(), to_);
    if (first_) document_->Add(*std::exchange(first_, std::nullopt));
    // Only boxes keep what is not a letter, so that it can be labelled.
    Page shown = format_->make == MakeBoxes ? page : WithLettersOnly(page);
    if (pages_ == 0 && NamesAnImage()) {
      first_ = std::move(shown);
    } else {
      document_->Add(shown);
    }
    file_->Check();
    pages_ += page.error.empty() ? 1 : 0;
    empty_ = empty_ && pages_ == 0;
    if (!folder_.empty() && !pdf) Commit();
  }

  void Flush() {
    if (empty_) RefuseInput("the input has no page, so there is no document to write");
    EndDocument();
    pictures_.Finish();
  }

  void Finish() {
    Flush();
    Commit();
  }

 private:
  [[nodiscard]] bool NamesAnImage() const {
    return !to_.file.empty() &&
           (format_->make == MakeHocr || format_->make == MakeAlto || format_->make == MakePageXml);
  }

  void EndDocument() {
    if (!document_ || pages_ == 0) return;
    if (first_) {
      first_->source = pictures_.ImageFor(*first_, to_.file);
      document_->Add(*std::exchange(first_, std::nullopt));
    }
    std::exchange(document_, nullptr)->Finish();
    file_->Stream().flush();
    file_->Check();
  }

  void Commit() {
    EndDocument();
    if (file_ && std::exchange(pages_, 0) > 0) file_->Commit();
    document_.reset();
    file_.reset();
  }

  void Open(const std::filesystem::path& path) {
    guard_.Check(path);
    file_.emplace(path);
    if (path != kStandardStream) to_.file = path;
  }

  void OpenInFolder(const Page& page, bool numbered) {
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (error) throw Error(ErrorKind::kStorage, fmt::format("cannot make {}: {}", folder_.string(), error.message()));
    std::string name = (numbered ? NameOfPage(page.source, page.number) : std::filesystem::path(page.source)).stem();
    if (const int use = ++uses_[name]; use > 1) name += fmt::format("~{}", use);
    Open(folder_ / name.append(format_->extension));
  }

  InputGuard guard_;
  const PageFormat* format_;
  Destination to_;
  std::filesystem::path folder_;
  std::map<std::string, int> uses_;  // Images in different folders can share a name
  std::optional<OutputFile> file_;
  std::unique_ptr<Document> document_;
  std::optional<Page> first_;  // Waits, since a file of one page can point to an image of it
  PagePictures pictures_;
  std::string source_;  // Of the last page
  int number_ = 0;
  std::size_t pages_ = 0;  // In the open file, that were read
  bool empty_ = true;
};

Writer::Writer(const std::filesystem::path& output, const WriteOptions& options)
    : state_(std::make_unique<State>(output, options)) {}
Writer::~Writer() = default;
void Writer::Add(const Page& page) { state_->Add(page); }
void Writer::Flush() { state_->Flush(); }
void Writer::Finish() { state_->Finish(); }

void Write(std::span<const Page> pages, const std::filesystem::path& output, WriteOptions options) {
  for (const Page& page : pages) options.inputs.emplace_back(page.source);
  Writer writer(output, options);
  for (const Page& page : pages) writer.Add(page);
  writer.Finish();
}

}  // namespace glyphd::reader
