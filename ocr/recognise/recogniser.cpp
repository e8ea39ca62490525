#include "ocr/recognise/recogniser.h"

#include <algorithm>
#include <cmath>

#include "engine/model/model.h"
#include "glyphd/encoder.h"
#include "ocr/base/quoting.h"
#include "ocr/base/refuse.h"
#include "ocr/page/parts.h"
#include "ocr/recognise/page_reader.h"

namespace glyphd::reader {
namespace {

constexpr std::uint16_t kSearchMargin = 250;

decltype(auto) AskLibrary(const auto& ask) try { return ask(); } catch (...) {
  throw LibraryFailure();
}

}  // namespace

std::unique_ptr<Library::Version> PinForImages(Library& library) {
  std::unique_ptr<Library::Version> version = library.Pin();
  if (!version->encoder.empty() && version->encoder != kEncoderName) {
    RefuseInput(
        "the library was made with the encoder {}, and pages are encoded with \"{}\": give it records from "
        "that encoder, or import the pages into a new library",
        JsonString(version->encoder), kEncoderName);
  }
  return version;
}

Recogniser::Recogniser(Library& library)
    : version_(PinForImages(library)),
      default_model_(Model::Parse(version_->model)->tables == Model::Default()->tables),
      entries_(version_->Entries()) {}

const Typeface& Recogniser::GetTypeface() {
  const std::lock_guard lock(mutex_);
  if (typeface_) return *typeface_;
  if (!default_model_) {
    RefuseInput(
        "reading by matching weighs the scores of the default model, and this library has another: remodel it "
        "with default-model.toml, or ask for --plain-cuts");
  }
  std::vector<PageNote> notes;
  for (const auto& [name, bytes] : version_->ReadNotes(kPageNotePrefix)) notes.push_back(ParseNote(name, bytes));
  for (const PageNote& note : notes) {
    for (const CheckedLine& line : note.checked) checked_.emplace(line.page, std::pair(note.first_id, line));
  }
  return typeface_.emplace(entries_, notes);
}

std::vector<CheckedLine> Recogniser::CheckedLinesOf(std::uint64_t digest) const {
  std::multimap<std::uint32_t, CheckedLine> by_age;
  for (auto [each, end] = checked_.equal_range(digest); each != end; ++each) by_age.insert(each->second);
  std::vector<CheckedLine> lines;
  lines.reserve(by_age.size());
  for (const auto& [id, line] : by_age) lines.push_back(line);
  return lines;
}

void Recogniser::NameTyped(Page& page) const {
  for (Character* character : CharactersOf(page)) {
    if (character->id != kNoMatch) continue;
    const Shape shape(character->record);
    for (const Library::Entry& entry : entries_) {
      const int score = entry.label == character->label ? shape.Score(Shape(entry.record)) : kLoosestBound;
      if (score < character->score)
        static_cast<Match&>(*character) = {entry.id, entry.label, static_cast<std::uint16_t>(score)};
    }
  }
}

Page Recogniser::Read(const Scan& scan, bool crops) {
  const auto match = [&](std::span<const Record> records) {
    return AskLibrary([&] { return version_->Top(records, kMatchesEach, kSearchMargin, /*labelled=*/true); });
  };
  return ReadByMatching(scan, *AskLibrary([&] { return &GetTypeface(); }), match, crops);
}

void Recogniser::Name(Page& page) {
  const std::vector<Character*> characters = CharactersOf(page);
  std::vector<Record> records(characters.size());
  std::ranges::transform(characters, records.begin(), &Character::record);
  const auto results = AskLibrary([&] { return version_->Top(records, 2, kLoosestBound, /*labelled=*/false); });
  const auto match_of = [&](const Result& result) {
    const auto entry = std::ranges::lower_bound(entries_, result.id, {}, &Library::Entry::id);
    const bool labelled = entry != entries_.end() && entry->id == result.id;
    return Match{result.id, labelled ? entry->label : std::string(kUnread), result.score};
  };
  for (auto result = results.begin(); Character * character : characters) {
    const Result best = *result++;
    const Result rival = *result++;
    static_cast<Match&>(*character) = match_of(best);
    if (rival.Matched()) character->rivals.push_back(match_of(rival));
    if (character->label == kUnread || !default_model_) continue;
    // With no search among cuts, the best label's share is judged from its rival alone.
    const double lead = std::sqrt(rival.score) - std::sqrt(best.score);
    character->confidence = Confidence(static_cast<float>(1 / (1 + std::exp(-lead))), best.score);
  }
  SumUp(page);
}

}  // namespace glyphd::reader
