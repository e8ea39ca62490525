// Learn: file, scan, alignment or boxes, entries.
#include <set>

#include "ocr/base/refuse.h"
#include "ocr/inputs.h"
#include "ocr/train/learner.h"
#include "ocr/train/tesseract.h"

namespace glyphd::reader {
namespace {

[[noreturn]] void RefuseWithoutText(const SourcePage& page, const Options& options) {
  const std::string stem = std::filesystem::path(page.source).stem();
  RefuseInput(
      "has no transcription or boxes: there is no {}{}. To learn from Tesseract's reading, give --tesseract. To add "
      "its "
      "glyphs without labels, import it with --ignore-labels",
      NamesLookedFor(page.source, options.texts),
      page.pages_in_file > 1 ? fmt::format(", nor one for each page from {}-0001.gt.txt on", stem) : "");
}

using PageKey = std::pair<std::string, int>;

// Some of the pages that have no transcription, evenly spread. The first and last seldom have the book's usual type.
std::set<PageKey> PagesForTesseract(const std::vector<Input>& inputs, const Options& options) {
  constexpr std::size_t kMostPages = 8;
  std::vector<PageKey> all;
  TranscriptionFinder finder(options.texts);
  for (const Input& input : inputs) {
    for (const SourcePage& page : PagesOf(input, options, finder)) {
      if (page.error.empty() && !page.text && !page.boxes) all.emplace_back(page.source, page.number);
    }
  }
  std::set<PageKey> chosen;
  const std::size_t count = std::min(all.size(), kMostPages);
  for (std::size_t at = 0; at < count; ++at) chosen.insert(all[(2 * at + 1) * all.size() / (2 * count)]);
  return chosen;
}

TranscribedPage Prepare(const Options& options, const std::set<PageKey>& for_tesseract, const SourcePage& source) {
  TranscribedPage transcribed;
  try {
    if (!source.error.empty()) RefuseInput("{}", source.error);
    if (source.boxes) {
      transcribed = PrepareBoxes(ScanOf(source), *source.boxes);
    } else if (source.text) {
      transcribed = PrepareText(ScanOf(source), *source.text);
      transcribed.checked = source.checked;
    } else if (for_tesseract.contains({source.source, source.number})) {
      const Scan scan = ScanOf(source);
      transcribed = PrepareText(
          scan,
          {.file = "Tesseract's reading", .text = ReadWithTesseract(scan, options.tesseract), .by_machine = true});
    } else if (!source.untranscribed && options.tesseract.empty()) {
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
  const std::set<PageKey> for_tesseract =
      options.tesseract.empty() ? std::set<PageKey>() : PagesForTesseract(inputs, options);
  ForEachPage<TranscribedPage>(inputs, options, std::bind_front(Prepare, std::cref(options), std::cref(for_tesseract)),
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
