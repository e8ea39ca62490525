#include "client/ctl/outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "client/ctl/console.h"
#include "client/ctl/page_folder.h"
#include "client/tables/reading.h"
#include "ocr/base/text.h"
#include "ocr/formats/checksum.h"
#include "ocr/formats/transcription.h"

namespace glyphd::ctl {
namespace {

bool NamesAFolder(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || (path != kStandardStream && std::filesystem::is_directory(path, ignored));
}

class DocumentWriter final : public Writer {
 public:
  DocumentWriter(std::unique_ptr<Document> document, const Entries& entries)
      : document_(std::move(document)), pages_(entries, [this](const reader::Page& page) { document_->Add(page); }) {}

  void Write(const Answers& answers) override {
    pages_.Add(answers);
    empty_ = false;
  }

  void Finish(const Tally& /*tally*/) override {
    if (empty_) throw Error(ErrorKind::kInvalid, "the input has no page, so there is no document to write");
    pages_.Finish();
    document_->Finish();
  }

 private:
  std::unique_ptr<Document> document_;
  PageGatherer pages_;
  bool empty_ = true;
};

}  // namespace

const Format& FormatOf(const std::string& path, const std::string& fallback) {
  const Format* wanted = FormatNamed(fallback);
  if (!fallback.empty() && wanted == nullptr)
    throw UsageError(fmt::format("no format {}: there are {}", fallback, FormatNames()));
  const std::string extension = LowerExtension(path);
  const Format* format = NamesAFolder(path) ? wanted : FormatOfFile(path, wanted);
  if (format == nullptr && extension.empty()) format = FormatNamed("csv");
  if (format == nullptr && extension == ".xml")
    throw UsageError(path + " could be either kind of XML: give --format alto or --format page");
  if (format == nullptr)
    throw UsageError(fmt::format("{} names no format: there are {}; or give --format", path, FormatNames()));
  if (format->Needs(kNeedsFile) && path == kStandardStream) {
    throw UsageError(fmt::format("an {0} file cannot go to standard output: give --output FILE{0}", format->extension));
  }
  return *format;
}

void RefuseToOverwrite(const std::string& output, const InputOptions& inputs) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(output, ignored)) return;
  const auto is_output = [&](const auto& path) { return std::filesystem::equivalent(path, output, ignored); };
  if (std::ranges::any_of(inputs.files, is_output) || is_output(inputs.read.labels)) {
    throw UsageError(fmt::format("{} is both an input and the output", output));
  }
  constexpr std::array<std::string_view, 4> kMarkupExtensions{".xml", ".page", ".alto", ".hocr"};
  const bool may_be_transcription =
      output.ends_with(".gt.txt") || std::ranges::count(kMarkupExtensions, LowerExtension(output)) > 0;
  for (const std::string& image : inputs.files) {
    if (const auto boxes = FindBeside(image, ".box"); inputs.read.use_boxes && boxes && is_output(*boxes)) {
      throw UsageError(fmt::format("{} holds the boxes and labels of {}: write to another file", output, image));
    }
    const std::filesystem::path scan(image);
    const std::string stem = std::filesystem::path(output).stem();
    if (!may_be_transcription || !stem.starts_with(scan.stem().stem().string())) continue;
    const bool of_one_page = stem.starts_with(scan.stem().string() + '-');
    const auto text = reader::FindTranscription(of_one_page ? scan.parent_path() / (stem + ".page") : scan);
    if (text && is_output(*text) && !IsUneditedReading(*text)) {
      throw UsageError(
          fmt::format("{} is the transcription of {}, and may hold corrections: write to another file, or remove it",
                      output, image));
    }
  }
}

Outputs::Outputs(const std::vector<std::string>& paths, const std::string& fallback_format, InputOptions inputs)
    : inputs_(std::move(inputs)) {
  for (const std::string& path : paths) {
    Output& output = outputs_.emplace_back(path, FormatOf(path, fallback_format));
    if (output.format.make_document == nullptr || !NamesAFolder(path)) output.file.emplace(path);
  }
}

bool Outputs::Needs(Need need) const {
  return std::ranges::any_of(outputs_, [&](const Output& output) { return output.format.Needs(need); });
}

void Outputs::Begin(const Job& job, Entries& entries) {
  for (Output& output : outputs_) {
    const Format& format = output.format;
    if (format.make_writer != nullptr) {
      output.writer = format.make_writer({output.file->Stream(), job, entries});
    } else {
      output.writer =
          std::make_unique<DocumentWriter>(output.file ? format.make_document(output.file->Stream(), job.library)
                                                       : MakePageFolder(output.path, format, job.library, inputs_),
                                           entries);
    }
  }
}

void Outputs::Write(const Answers& answers) {
  for (Output& output : outputs_) {
    if (answers.size() > 0 || output.format.make_document != nullptr) output.writer->Write(answers);
    if (output.file) output.file->Check();
  }
}

void Outputs::Commit(const Tally& tally) {
  for (Output& output : outputs_) {
    output.writer->Finish(tally);
    if (!output.file) continue;
    output.file->Stream().flush();
    output.file->Check();
  }
  for (Output& output : outputs_) {
    if (output.file) output.file->Commit();
  }
}

}  // namespace glyphd::ctl
