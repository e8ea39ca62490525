// Read: file, scan, cuts, page.
#include "ocr/base/refuse.h"
#include "ocr/inputs.h"
#include "ocr/page/error_count.h"
#include "ocr/recognise/plain_cuts.h"
#include "ocr/recognise/recogniser.h"
#include "ocr/train/typed_text.h"

namespace glyphd::reader {
namespace {

void CheckAgainst(const PageText& text, Page& page) {
  try {
    if (!text.error.empty()) RefuseInput("{}", text.error);
    if (!text.shared && !text.own) page.checked = CountErrors(page.Text(), text.text);
  } catch (const Error& error) {
    page.warnings.push_back(
        {Notice::Kind::kTranscription, fmt::format("its errors cannot be counted: {}", error.what())});
  }
}

// A library that was taught wrong letters is sure of them, which only a transcription can show.
void WarnIfPoor(Page& page) {
  constexpr float kPoorConfidence = 0.9F;
  constexpr std::size_t kFewestToJudge = 200;
  const auto warn = [&](std::string text) { page.warnings.push_back({Notice::Kind::kPoorReading, std::move(text)}); };
  const ErrorCount count = page.checked.value_or(ErrorCount());
  if (!page.regions.empty() && page.confidence < kPoorConfidence) {
    warn(
        fmt::format("reads badly, with perhaps {:.0f}% of its characters wrong: if its type is new to the library, "
                    "transcribe a few lines and import them",
                    100 * (1 - page.confidence)));
  } else if (const std::size_t wrong = count.errors - count.extra;
             count.length >= kFewestToJudge && 10 * wrong > count.length) {
    warn(fmt::format("reads badly, or its transcription is poor: they differ by {}%", 100 * wrong / count.length));
  }
}

// The one place where the kind of cut is chosen. `recogniser` may be null.
Page Cut(const SourcePage& source, Recogniser* recogniser, const Options& options) {
  if (!source.error.empty()) RefuseInput("{}", source.error);
  const Scan scan = ScanOf(source);
  const bool matching = !source.boxes && !options.plain_cuts && recogniser != nullptr && recogniser->HasLabels();
  Page page = matching       ? recogniser->Read(scan, options.crops)
              : source.boxes ? CutAtBoxes(scan, *source.boxes, options.crops)
                             : CutPlainly(LayOut(scan), options.crops);
  page.resolution = scan.resolution.x;
  if (recogniser == nullptr) return page;
  if (!matching) recogniser->Name(page);
  if (matching) UseCheckedLines(recogniser->CheckedLinesOf(scan.digest), page);
  if (source.text && recogniser->HasLabels()) CheckAgainst(*source.text, page);
  if (options.use_transcriptions && source.text) {
    if (!source.text->error.empty()) RefuseInput("{}", source.text->error);
    if (source.text->shared)
      RefuseInput("{} is the text of all its file's pages: part them with form feeds", source.text->file);
    UseTranscription(source.text->text, page);
  } else if (matching) {
    WarnIfPoor(page);
  }
  if (matching || options.use_transcriptions) recogniser->NameTyped(page);
  return page;
}

void ReadWith(Recogniser* recogniser, const std::vector<Input>& inputs, const std::function<void(Page)>& take,
              const Options& options) {
  const auto read = [&](const SourcePage& source) {
    Page page;
    try {
      page = Cut(source, recogniser, options);
    } catch (const LibraryFailure& failure) {
      failure.rethrow_nested();
    } catch (const std::exception& error) {
      page.error = error.what();
    }
    page.source = source.source;
    page.number = source.number;
    page.pages_in_file = source.pages_in_file;
    page.name = source.name;
    NameMessages(page, page.name);
    return page;
  };
  ForEachPage<Page>(inputs, options, read, [&](Page page, double share) {
    if (options.progress) options.progress(share);
    take(std::move(page));
  });
}

}  // namespace

void Read(Library& library, const std::vector<Input>& inputs, const std::function<void(Page)>& take,
          const Options& options) {
  Recogniser recogniser(library);
  if (options.needs_labels && !recogniser.HasLabels()) {
    RefuseInput("the library has no labels to read with: let it learn from transcribed pages first");
  }
  ReadWith(&recogniser, inputs, take, options);
}

void Read(const std::vector<Input>& inputs, const std::function<void(Page)>& take, const Options& options) {
  ReadWith(nullptr, inputs, take, options);
}

std::vector<Page> Read(Library& library, const std::vector<Input>& inputs, const Options& options) {
  std::vector<Page> pages;
  Read(library, inputs, [&](Page page) { pages.push_back(std::move(page)); }, options);
  return pages;
}

}  // namespace glyphd::reader
