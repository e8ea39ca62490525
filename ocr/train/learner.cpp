#include "ocr/train/learner.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ocr/base/refuse.h"
#include "ocr/recognise/page_search.h"
#include "ocr/train/page_entries.h"
#include "ocr/train/stand_ins.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostTextBytes = 200'000;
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
  learnt.characters = transcribed.shares_text ? learnt.aligned : page.text.size();
  std::size_t slices = 0;
  for (const Lattice& lattice : page.lattices) slices += lattice.slices.size();
  const std::size_t possible = std::min(page.text.size(), slices / 2);
  if (5 * learnt.aligned <= possible) {
    const std::string found =
        fmt::format("{}only {} of the {} characters of {} were found on the page, so it taught nothing",
                    transcribed.prefix, learnt.aligned, page.text.size(), transcribed.text_file);
    if (too_little) {
      learnt.error = found + ": a new library needs several lines at once to start from";
    } else if (possible >= kFewestToJudge && !page.unlike_the_rest) {
      learnt.error = found + ": the text seems to belong to another page";
    } else {
      learnt.warnings.push_back(found);
    }
    learnt.aligned = 0;
    return false;
  }
  if (5 * learnt.aligned < 3 * std::min(learnt.characters, slices / 2) && possible >= kFewestToJudge) {
    learnt.warnings.push_back(
        fmt::format("{}only {}% of {} aligned, so it may have taught wrong letters, which will then be read with "
                    "confidence: correct "
                    "the text and import it again",
                    transcribed.prefix, 100 * learnt.aligned / learnt.characters, transcribed.text_file));
  }
  std::vector<std::string> parts =
      transcribed.shares_text ? std::vector<std::string>() : UnalignedParts(page.text, aligned);
  if (parts.size() > kMostNamed) {
    parts[kMostNamed - 1] = fmt::format("and {} more", parts.size() - kMostNamed + 1);
    parts.resize(kMostNamed);
  }
  if (!parts.empty())
    learnt.warnings.push_back(
        fmt::format("{}did not align, in {}: {}", transcribed.prefix, transcribed.text_file, fmt::join(parts, ", ")));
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

std::vector<Token> TokensOf(const PageText& text) {
  if (!text.error.empty()) RefuseInput("{}", text.error);
  if (text.text.size() > kMostTextBytes) {
    RefuseInput("{} is past the limit of {} bytes for one page: part its pages with form feeds", text.file,
                kMostTextBytes);
  }
  return Tokenise(text.text, text.first_line);
}

}  // namespace

Chunk PrepareToLearn(ScannedPage scanned) {
  if (!scanned.text) RefuseInput("has no transcription: put its text beside it, in NAME.gt.txt");
  auto transcribed = std::make_shared<TranscribedPage>(
      TranscribedPage{{scanned.source, scanned.number}, scanned.prefix, scanned.text->file, scanned.text->shared});
  std::vector<std::string>& warnings = transcribed->learnt.warnings;
  std::vector<Token> tokens = TokensOf(*scanned.text);
  transcribed->misread = scanned.text->misread;
  Chunk chunk{.encoded = true};
  if (scanned.text->own) {
    warnings.push_back(fmt::format("{} is glyphd's own reading, and has not been corrected", scanned.text->file));
  }
  if (tokens.empty() && scanned.text->own) {
    warnings.back() += ", so it taught nothing";
  } else if (tokens.empty()) {
    warnings.push_back(fmt::format("{} has no text for it, so it taught nothing", scanned.text->file));
  } else {
    AlignedPage& page = transcribed->page.emplace(AlignedPage{LayOut(scanned.scan), std::move(tokens)});
    page.lattices = CutLines(page.layout);
    transcribed->digest = Components(*scanned.scan.ink).Digest();
    for (const Notice& notice : page.layout.warnings) warnings.push_back(notice.text);
    chunk.set_aside = page.layout.set_aside;
  }
  for (std::string& warning : warnings) warning.insert(0, scanned.prefix);
  chunk.made = std::move(transcribed);
  return chunk;
}

Learner::Learner(PageStore& store, Options options, std::function<void(LearntPage)> report)
    : store_(store), options_(std::move(options)), report_(std::move(report)) {}

void Learner::Add(TranscribedPage transcribed) {
  if (transcribed.page) {
    for (const Lattice& lattice : transcribed.page->lattices) waiting_candidates_ += lattice.candidates.size();
  }
  waiting_.push_back(std::move(transcribed));
  if (waiting_candidates_ >= kMostCandidatesTogether || waiting_.size() >= kMostPagesTogether) Finish();
}

void Learner::Finish() {
  std::vector<TranscribedPage> given = std::exchange(waiting_, {});
  waiting_candidates_ = 0;
  std::vector<TranscribedPage*> with_text;
  std::vector<AlignedPage> pages;
  std::vector<std::uint64_t> digests;
  for (TranscribedPage& transcribed : given) {
    if (!transcribed.page) continue;
    with_text.push_back(&transcribed);
    pages.push_back(std::move(*transcribed.page));
    digests.push_back(transcribed.digest);
  }
  if (!pages.empty()) {
    if (!known_) {
      earlier_ = store_.EntriesApartFrom(digests);
      known_ = CentresOfEntries(earlier_, options_.threads);
    }
    std::size_t characters = 0;
    for (const AlignedPage& page : pages) characters += page.text.size();
    const bool too_little = known_->empty() && characters < kFewestToStart;
    const FoundShapes shapes = AlignPages(pages, *known_, options_);
    std::vector<TranscribedPage*> accepted;
    std::vector<AlignedPage> accepted_pages;
    for (std::size_t at = 0; at < pages.size(); ++at) {
      if (!Assess(*with_text[at], pages[at], too_little)) continue;
      accepted.push_back(with_text[at]);
      accepted_pages.push_back(std::move(pages[at]));
    }
    std::vector<PageEntries> entries = EntriesOfPages(accepted_pages, shapes, options_.threads);
    for (std::size_t at = 0; at < entries.size(); ++at) {
      entries[at].misread = accepted[at]->misread;
      entries[at].digest = accepted[at]->digest;
      if (accepted[at]->shares_text) entries[at].note.text = OwnText(accepted_pages[at]);
    }
    if (!entries.empty() && !std::exchange(has_stand_ins_, true)) AddStandIns(earlier_, entries);
    store_.Replace(entries);
    for (std::size_t at = 0; at < entries.size(); ++at) {
      LearntPage& learnt = accepted[at]->learnt;
      learnt.first_id = entries[at].note.first_id;
      learnt.added = entries[at].records.size();
      learnt.removed = entries[at].removed;
    }
    if (!accepted.empty()) MergeCentres(*known_, shapes.centres);
  }
  for (TranscribedPage& transcribed : given) report_(std::move(transcribed.learnt));
}

std::vector<LearntPage> Learn(Library& library, const std::vector<Input>& inputs, const Options& options) {
  std::vector<LearntPage> all;
  PageStore store(library);
  Reader pages = ReadScans(inputs, options.threads, PrepareToLearn);
  double done = 0;
  const auto tell = [&](double share_in_hand) {
    if (options.progress) options.progress(done + (pages.Progress() - done) * (0.3 + 0.7 * share_in_hand));
    if (share_in_hand == 1) done = pages.Progress();
  };
  Learner learner(store, {options.threads, tell}, [&](LearntPage learnt) { all.push_back(std::move(learnt)); });
  while (std::optional<Chunk> chunk = pages.Next()) {
    const auto* transcribed = std::any_cast<std::shared_ptr<TranscribedPage>>(&chunk->made);
    tell(0);
    learner.Add(transcribed != nullptr
                    ? std::move(**transcribed)
                    : TranscribedPage{{.source = chunk->source, .number = chunk->page, .error = chunk->error}});
  }
  learner.Finish();
  return all;
}

}  // namespace glyphd::reader
