#include "ocr/train/learner.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ocr/base/refuse.h"
#include "ocr/page/parts.h"
#include "ocr/recognise/page_search.h"
#include "ocr/recognise/plain_cuts.h"
#include "ocr/train/page_entries.h"
#include "ocr/train/stand_ins.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostCandidatesTogether = 200'000;
constexpr std::size_t kMostPagesTogether = 1000;
constexpr std::size_t kFewestToStart = 120;  // Characters

Centres CentresOfEntries(std::span<const Library::Entry> entries, unsigned threads) {
  constexpr int kReach = 200;
  LabelSamples samples;
  for (const Library::Entry& entry : entries) {
    if (entry.label != kNotALetter) samples[entry.label].push_back(entry.record);
  }
  return FindCentres(samples, kReach, 1, threads);
}

// For each token, whether it lies in a trusted line and was paired with ink.
std::vector<bool> AlignedTokens(const AlignedPage& page) {
  std::vector<bool> aligned(page.text.size());
  for (const AlignedLine& line : page.lines) {
    for (const Pairing& pairing : line.alignment.pairings) {
      if (line.trusted && pairing.candidate >= 0)
        std::fill_n(aligned.begin() + pairing.tokens.begin, pairing.tokens.size(), true);
    }
  }
  return aligned;
}

// The lines of the transcription that mostly did not align, and the long stretches within others.
std::vector<std::string> UnalignedParts(std::span<const Token> text, const std::vector<bool>& aligned) {
  constexpr int kLongStretch = 15;
  constexpr int kQuoted = 20;
  std::vector<std::string> parts;
  const int size = static_cast<int>(text.size());
  for (int first = 0, end = 0; first < size; first = end) {
    for (end = first + 1; end < size && aligned[end] == aligned[first] && text[end].line == text[first].line;) ++end;
    const bool whole_line = text[first].before == Break::kLine && (end == size || text[end].before == Break::kLine);
    if (aligned[first] || (!whole_line && end - first < kLongStretch)) continue;
    parts.push_back(fmt::format("line {} (\"{}{}\")", text[first].line,
                                RunningText(text.subspan(first, std::min(end - first, kQuoted))),
                                end - first > kQuoted ? "..." : ""));
  }
  return parts;
}

// Says what aligned. False if the page is to teach nothing. `too_little`: neither the library nor the pages in hand
// have enough letters to show which shape is which.
bool Assess(TranscribedPage& transcribed, const AlignedPage& page, bool too_little) {
  constexpr std::size_t kMostNamed = 12;
  constexpr std::size_t kFewestToJudge = 25;
  LearntPage& learnt = transcribed.learnt;
  const std::vector<bool> aligned = AlignedTokens(page);
  learnt.aligned = std::ranges::count(aligned, true);
  learnt.characters = transcribed.text.shared ? learnt.aligned : page.text.size();
  std::size_t slices = 0;
  for (const Lattice& lattice : page.lattices) slices += lattice.slices.size();
  const std::size_t possible = std::min(page.text.size(), slices / 2);
  const auto warn = [&](std::string text) {
    learnt.warnings.push_back({Notice::Kind::kTranscription, std::move(text)});
  };
  const std::string& file = transcribed.text.file;
  if (5 * learnt.aligned <= possible) {
    const std::string found =
        fmt::format("only {} of the {} characters of {} were found on the page, so it taught nothing", learnt.aligned,
                    page.text.size(), file);
    const bool may_refuse = !transcribed.checked && !transcribed.text.by_machine;
    if (may_refuse && too_little) {
      learnt.error = found + ": a new library needs several lines at once to start from";
    } else if (may_refuse && possible >= kFewestToJudge && !page.unlike_the_rest) {
      learnt.error = found + ": the text seems to belong to another page";
    } else {
      warn(found);
    }
    learnt.aligned = 0;
    return false;
  }
  if (transcribed.text.by_machine) return true;
  if (5 * learnt.aligned < 3 * std::min(learnt.characters, slices / 2) && possible >= kFewestToJudge) {
    warn(fmt::format("only {}% of {} aligned, and taught anything: correct the text and import it again",
                     100 * learnt.aligned / learnt.characters, file));
  }
  std::vector<std::string> parts =
      transcribed.text.shared ? std::vector<std::string>() : UnalignedParts(page.text, aligned);
  if (parts.size() > kMostNamed) {
    parts[kMostNamed - 1] = fmt::format("and {} more", parts.size() - kMostNamed + 1);
    parts.resize(kMostNamed);
  }
  if (!parts.empty()) warn(fmt::format("did not align, in {}: {}", file, fmt::join(parts, ", ")));
  return true;
}

// Leaves a page only the part of a text of several pages that it holds.
std::string OwnText(const AlignedPage& page) {
  std::vector<Token> own;
  for (const AlignedLine& line : page.lines) {
    if (line.trusted)
      own.insert(own.end(), page.text.begin() + line.alignment.span.begin, page.text.begin() + line.alignment.span.end);
  }
  return RunningText(own);
}

}  // namespace

TranscribedPage PrepareText(const Scan& scan, PageText text) {
  if (!text.error.empty()) RefuseInput("{}", text.error);
  std::vector<Token> tokens = Tokenise(text.text, text.first_line);
  TranscribedPage transcribed{.text = std::move(text), .digest = scan.digest};
  LearntPage& learnt = transcribed.learnt;
  if (tokens.empty()) {
    // It withdraws what the page has taught, unless the blank is our own reading.
    if (!transcribed.text.own) transcribed.entries.emplace();
    if (transcribed.text.misread.empty()) {  // A proofreader empties a line on purpose
      learnt.warnings.push_back(
          {Notice::Kind::kTranscription, transcribed.text.file + " has no text for it, so it teaches nothing"});
    }
    return transcribed;
  }
  AlignedPage& page = transcribed.page.emplace(AlignedPage{LayOut(scan), std::move(tokens)});
  page.lattices = CutLines(page.layout);
  page.proofread = !transcribed.text.misread.empty();
  learnt.set_aside = page.layout.set_aside;
  learnt.warnings = page.layout.warnings;
  if (transcribed.text.own) {
    learnt.warnings.push_back(
        {Notice::Kind::kTranscription, transcribed.text.file + " is glyphd's own reading, and has not been corrected"});
  }
  return transcribed;
}

TranscribedPage PrepareBoxes(const Scan& scan, std::span<const LabelledBox> boxes) {
  Page page = CutAtBoxes(scan, boxes, /*crops=*/false);
  PageEntries entries;
  for (Character* character : CharactersOf(page)) {
    entries.records.push_back(character->record);
    entries.labels.push_back(character->label = character->expected);
  }
  entries.note.text = RunningText(Tokenise(page.Text()));
  return {.learnt = {.set_aside = page.set_aside, .warnings = std::move(page.warnings)},
          .digest = scan.digest,
          .entries = std::move(entries)};
}

Learner::Learner(Library& library, AlignOptions options, std::function<void(TranscribedPage)> report)
    : store_(library), options_(std::move(options)), report_(std::move(report)) {}

void Learner::Add(TranscribedPage transcribed) {
  constexpr std::size_t kCandidatesForEntry = 10;
  if (transcribed.page) {
    for (const Lattice& lattice : transcribed.page->lattices) waiting_candidates_ += lattice.candidates.size();
  }
  if (transcribed.entries) waiting_candidates_ += kCandidatesForEntry * transcribed.entries->records.size();
  waiting_.push_back(std::move(transcribed));
  if (waiting_candidates_ >= kMostCandidatesTogether || waiting_.size() >= kMostPagesTogether) Finish();
}

void Learner::Finish() {
  std::vector<TranscribedPage> given = std::exchange(waiting_, {});
  waiting_candidates_ = 0;
  Align(given);
  std::vector<TranscribedPage*> teaching;
  std::vector<PageEntries> entries;
  for (TranscribedPage& transcribed : given) {
    if (transcribed.checked) {
      if (!transcribed.entries) transcribed.entries.emplace();
      transcribed.entries->note.checked = {*transcribed.checked};
    }
    if (!transcribed.entries) continue;
    teaching.push_back(&transcribed);
    entries.push_back(std::move(*transcribed.entries));
    entries.back().digest = transcribed.digest;
    entries.back().misread = transcribed.text.misread;
  }
  if (!entries.empty()) store_.Replace(entries);
  for (std::size_t at = 0; at < entries.size(); ++at) {
    LearntPage& learnt = teaching[at]->learnt;
    learnt.first_id = entries[at].note.first_id;
    learnt.added = entries[at].records.size();
    learnt.labelled = learnt.added - std::ranges::count(entries[at].labels, "");
    learnt.removed = entries[at].removed;
  }
  for (TranscribedPage& transcribed : given) report_(std::move(transcribed));
}

void Learner::Align(std::span<TranscribedPage> given) {
  std::vector<TranscribedPage*> with_text;
  std::vector<AlignedPage> pages;
  std::vector<std::uint64_t> digests;
  std::size_t characters = 0;
  for (TranscribedPage& transcribed : given) {
    if (transcribed.page || transcribed.entries) digests.push_back(transcribed.digest);
    if (!transcribed.page) continue;
    with_text.push_back(&transcribed);
    characters += pages.emplace_back(std::move(*transcribed.page)).text.size();
  }
  if (pages.empty()) return;
  if (!known_) {
    earlier_ = store_.EntriesApartFrom(digests);
    for (const TranscribedPage& boxed : given) {
      for (std::size_t at = 0; boxed.entries && at < boxed.entries->labels.size(); ++at) {
        if (const std::string& label = boxed.entries->labels[at]; !label.empty())
          earlier_.push_back({kNoMatch, boxed.entries->records[at], label});
      }
    }
    known_ = CentresOfEntries(earlier_, options_.threads);
  }
  const bool too_little = known_->empty() && characters < kFewestToStart;
  const FoundShapes shapes = AlignPages(pages, *known_, options_);
  std::vector<TranscribedPage*> accepted;
  std::vector<AlignedPage> accepted_pages;
  for (std::size_t at = 0; at < pages.size(); ++at) {
    if (!Assess(*with_text[at], pages[at], too_little)) continue;
    accepted.push_back(with_text[at]);
    accepted_pages.push_back(std::move(pages[at]));
  }
  if (accepted.empty()) return;
  std::vector<PageEntries> entries = EntriesOfPages(accepted_pages, shapes, options_.threads);
  if (!std::exchange(has_stand_ins_, true)) AddStandIns(earlier_, entries);
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (accepted[at]->text.shared) entries[at].note.text = OwnText(accepted_pages[at]);
    accepted[at]->entries = std::move(entries[at]);
  }
  MergeCentres(*known_, shapes.centres);
}

}  // namespace glyphd::reader
