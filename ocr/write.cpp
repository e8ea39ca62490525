// Write: pages to one file, or to a file each.
#include <map>
#include <system_error>

#include "glyphd/reader.h"
#include "ocr/base/files.h"
#include "ocr/base/refuse.h"
#include "ocr/formats/document.h"
#include "ocr/formats/input_guard.h"
#include "ocr/formats/transcription.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {

class Writer::State {
 public:
  State(const std::filesystem::path& output, const WriteOptions& options)
      : guard_(options.inputs, options.use_boxes), format_(PageFormatNamed(options.format)), to_{{}, options.library} {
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
    if (!page.error.empty()) return;
    if (!folder_.empty()) OpenInFolder(page);
    if (!document_) document_ = format_->make(file_->Stream(), to_);
    // Only boxes keep what is not a letter, so that it can be labelled.
    document_->Add(format_->make == MakeBoxes ? page : WithLettersOnly(page));
    file_->Check();
    empty_ = false;
    if (!folder_.empty()) Finish();
  }

  void Flush() {
    if (empty_) RefuseInput("the input has no page, so there is no document to write");
    if (!document_) return;
    std::exchange(document_, nullptr)->Finish();
    file_->Stream().flush();
    file_->Check();
  }

  void Finish() {
    Flush();
    if (file_) file_->Commit();
    file_.reset();
  }

 private:
  void Open(const std::filesystem::path& path) {
    guard_.Check(path);
    file_.emplace(path);
    if (path != kStandardStream) to_.file = path;
  }

  void OpenInFolder(const Page& page) {
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (error) throw Error(ErrorKind::kStorage, fmt::format("cannot make {}: {}", folder_.string(), error.message()));
    std::string name =
        (page.pages_in_file > 1 ? NameOfPage(page.source, page.number) : std::filesystem::path(page.source)).stem();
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
