#include "client/ctl/page_folder.h"

#include <fmt/core.h>

#include <map>
#include <system_error>

#include "client/ctl/outputs.h"
#include "ocr/formats/transcription.h"
#include "ocr/image/page_file.h"

namespace glyphd::ctl {
namespace {

class PageFolder final : public Document {
 public:
  PageFolder(std::filesystem::path folder, const Format& format, std::string library, const InputOptions& inputs)
      : folder_(std::move(folder)), format_(format), library_(std::move(library)), inputs_(inputs) {}

  void Add(const reader::Page& page) override {
    const std::filesystem::path path = folder_ / NameFor(page);
    RefuseToOverwrite(path, inputs_);
    OutputFile file(path);
    const std::unique_ptr<Document> document = format_.make_document(file.Stream(), library_);
    document->Add(page);
    document->Finish();
    file.Commit();
  }

  void Finish() override {}

 private:
  std::string NameFor(const reader::Page& page) {
    if (page.source != source_) {
      source_ = page.source;
      has_several_pages_ = PageFile(source_, "", 0).size() > 1;
    }
    std::string name =
        (has_several_pages_ ? reader::NameOfPage(source_, page.number) : std::filesystem::path(source_)).stem();
    if (const int use = ++uses_[name]; use > 1) name += fmt::format("~{}", use);
    return name.append(format_.extension);
  }

  std::filesystem::path folder_;
  const Format& format_;
  std::string library_;
  const InputOptions& inputs_;
  std::string source_;
  bool has_several_pages_ = false;
  std::map<std::string, int> uses_;  // Images in different folders can share a name
};

}  // namespace

std::unique_ptr<Document> MakePageFolder(const std::filesystem::path& folder, const Format& format,
                                         const std::string& library, const InputOptions& inputs) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Error(ErrorKind::kStorage, fmt::format("cannot make {}: {}", folder.string(), error.message()));
  return std::make_unique<PageFolder>(folder, format, library, inputs);
}

}  // namespace glyphd::ctl
