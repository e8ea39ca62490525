// Learn: file, scan, alignment or boxes, entries.
#include "ocr/base/refuse.h"
#include "ocr/inputs.h"
#include "ocr/train/learner.h"

namespace glyphd::reader {
namespace {

[[noreturn]] void RefuseWithoutText(const SourcePage& page, const Options& options) {
  const std::string stem = std::filesystem::path(page.source).stem();
  RefuseInput(
      "has no transcription or boxes: there is no {}{}. To add its "
      "glyphs without labels, import it with --ignore-labels",
      NamesLookedFor(page.source, options.texts),
      page.pages_in_file > 1 ? fmt::format(", nor one for each page from {}-0001.gt.txt on", stem) : "");
}

TranscribedPage Prepare(const Options& options, const SourcePage& source) {
  TranscribedPage transcribed;
  try {
    if (!source.error.empty()) RefuseInput("{}", source.error);
    if (source.boxes) {
      transcribed = PrepareBoxes(ScanOf(source.decode()), *source.boxes);
    } else if (source.text) {
      transcribed = PrepareText(ScanOf(source.decode()), *source.text);
    } else if (!source.untranscribed) {
      RefuseWithoutText(source, options);
    }
  } catch (const std::exception& error) {
    transcribed.learnt.error = error.what();
  }
  transcribed.learnt.source = source.source;
  transcribed.learnt.number = source.number;
  transcribed.name = source.name;
  return transcribed;
}

}  // namespace

void Learn(Library& library, const std::vector<Input>& inputs, const std::function<void(LearntPage)>& take,
           const Options& options) {
  // Pages are decoded first, and then aligned together.
  double stored = 0;
  double decoded = 0;
  const auto tell = [&](double aligned) {
    if (options.progress) options.progress(stored + (decoded - stored) * (0.3 + 0.7 * aligned));
  };
  Learner learner(library, {options.threads, tell}, [&](TranscribedPage page) {
    stored = decoded;
    NameMessages(page.learnt, page.name);
    take(std::move(page.learnt));
  });
  ForEachPage<TranscribedPage>(inputs, options, std::bind_front(Prepare, std::cref(options)),
                               [&](TranscribedPage page, double share) {
                                 decoded = share;
                                 tell(0);
                                 learner.Add(std::move(page));
                               });
  learner.Finish();
}

std::vector<LearntPage> Learn(Library& library, const std::vector<Input>& inputs, const Options& options) {
  std::vector<LearntPage> pages;
  Learn(library, inputs, [&](LearntPage page) { pages.push_back(std::move(page)); }, options);
  return pages;
}

}  // namespace glyphd::reader
