#include "client/ctl/import.h"

#include <fmt/core.h>

#include <utility>

#include "client/ctl/additions.h"
#include "ocr/base/text.h"
#include "ocr/formats/corrections.h"
#include "ocr/train/learner.h"

namespace glyphd::ctl {
namespace {

// A page with a text beside it is learnt from that, unless it has boxes.
std::unique_ptr<Source> OpenForImport(const InputOptions& input, std::size_t number, const ReadOptions& options) {
  const std::filesystem::path file = input.files[number];
  if (reader::HoldsCorrections(file)) return reader::OpenCorrections(file, options, reader::PrepareToLearn);
  std::unique_ptr<Source> plain = OpenSource(file, options);
  if (input.plain_cuts || input.ignore_labels || !plain->HoldsUncutPages() ||
      !reader::HasTranscription(file, options)) {
    return plain;
  }
  return reader::OpenScans({.file = file}, options, reader::PrepareToLearn);
}

class Importer {
 public:
  Importer(client::Channel& channel, const ImportOptions& options, Input& input, Console& console)
      : options_(options),
        input_(input),
        console_(console),
        library_(reader::LibraryOf(channel, options.library)),
        store_(*library_),
        additions_(*library_, store_, totals_, options.input.read.chunk_records, options.skip),
        learner_(store_, {options.input.read.threads, [this](double share) { ShowLearning(share); }},
                 [this](const reader::LearntPage& page) { Report(page); }) {}

  void Add(Chunk chunk) {
    if (const auto* page = std::any_cast<std::shared_ptr<reader::TranscribedPage>>(&chunk.made)) {
      additions_.Flush();
      ShowLearning(0);
      learner_.Add(std::move(**page));
    } else {
      learner_.Finish();
      if (chunk.page_width > 0 && chunk.digest == 0 && !chunk.records.empty() && chunk.first == 0)
        untranscribed_.push_back(chunk.source);
      additions_.Add(std::move(chunk));
      shown_ = input_.Progress();
      console_.Progress(shown_, totals_.added);
    }
  }

  void Finish() {
    additions_.Flush();
    learner_.Finish();
  }

  // Gives the exit status.
  int SumUp(bool failed) {
    const int status = input_.Finish();
    console_.HideProgress();
    WarnOfMissingTexts();
    if (characters_ > 0) {
      console_.Tell(fmt::format("Aligned {} of {} ({:.1f}%) in {}", aligned_, Counted(characters_, "character"),
                                100.0 * static_cast<double>(aligned_) / static_cast<double>(characters_),
                                Counted(pages_, "transcription")));
    }
    if (totals_.added > 0 || !failed) {
      std::string line = fmt::format("{}: added {}", options_.library, Counted(totals_.added, "entry", "entries"));
      if (totals_.added > 0) {
        line += fmt::format(" ({} labelled), ids {}-{}", totals_.labelled, totals_.first_id, totals_.last_id);
      }
      if (totals_.replaced > 0) line += fmt::format(", in place of {}", Counted(totals_.replaced, "earlier one"));
      fmt::print("{}\n", line);
    }
    if (const std::string resume = additions_.WhereToResume(); !resume.empty()) console_.Complain(resume);
    return refused_ ? kFailure : status;
  }

 private:
  // Pages are decoded first, and then aligned together.
  void ShowLearning(double share_aligned) {
    console_.Progress(shown_ + (input_.Progress() - shown_) * (0.3 + 0.7 * share_aligned), totals_.added);
    if (share_aligned == 1) shown_ = input_.Progress();
  }

  // A page may be meant to have no labels, but hardly among transcribed ones, or beside a text with a similar name.
  void WarnOfMissingTexts() {
    if (options_.input.plain_cuts || options_.input.ignore_labels) return;
    for (std::filesystem::path page : untranscribed_) {
      if (pages_ == 0 && !FindBeside(page, ".txt")) continue;
      const std::string name = page.string();
      console_.Warn(fmt::format("{}: was added without labels, as there is no {}", name,
                                page.replace_extension(".gt.txt").filename().string()));
    }
  }

  void Report(const reader::LearntPage& page) {
    for (const std::string& warning : page.warnings) console_.Warn(warning);
    if (!page.error.empty()) console_.Complain(page.error);
    refused_ = refused_ || !page.error.empty();
    ++pages_;
    characters_ += page.characters;
    aligned_ += page.aligned;
    totals_.CountAdded(page.first_id, page.added, page.added);
    totals_.replaced += page.removed;
  }

  const ImportOptions& options_;
  Input& input_;
  Console& console_;
  ImportTotals totals_;
  std::unique_ptr<reader::Library> library_;
  reader::PageStore store_;
  Additions additions_;
  reader::Learner learner_;
  std::vector<std::string> untranscribed_;  // Files of pages with neither text nor boxes
  double shown_ = 0;
  std::size_t pages_ = 0;
  std::size_t characters_ = 0;
  std::size_t aligned_ = 0;
  bool refused_ = false;
};

}  // namespace

int Import(client::Channel& channel, const ImportOptions& options, Console& console) {
  Input input(options.input, Input::Use::kEntries, console, {},
              [&](std::size_t number, const ReadOptions& read) { return OpenForImport(options.input, number, read); });
  std::optional<Chunk> chunk = input.Next();
  if (input.GaveOnlyErrors()) return input.Finish();
  const auto description = FindOrCreate(channel, options.library, options.new_library, chunk && chunk->encoded);

  Importer importer(channel, options, input, console);
  try {
    for (bool warned = false; chunk; chunk = input.Next()) {
      if (!EncoderSuits(*chunk, description)) importer.Finish();  // What came before it still counts
      CheckEncoder(*chunk, options.library, description);
      if (chunk->encoded && description.encoder.empty() && !std::exchange(warned, true)) {
        console.Warn(fmt::format("library {} names no encoder, so nothing shows that its other entries go with images",
                                 options.library));
      }
      importer.Add(std::move(*chunk));
    }
    importer.Finish();
  } catch (const Error&) {
    importer.SumUp(/*failed=*/true);
    throw;
  }
  return importer.SumUp(/*failed=*/false);
}

}  // namespace glyphd::ctl
