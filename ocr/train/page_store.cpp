#include "ocr/train/page_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ocr/train/overruling.h"
#include "ocr/train/tokens.h"

namespace glyphd::reader {
namespace {

constexpr std::uint32_t kMostEntriesOfPage = 1 << 24;

std::string NoteName(std::uint64_t digest) { return fmt::format("{}{:016x}", kPageNotePrefix, digest); }

}  // namespace

PageEntries EntriesOfBoxes(const Chunk& page) {
  PageEntries entries{page.digest, page.records, page.labels};
  std::string text;
  for (std::size_t at = 0; at < page.labels.size(); ++at) {
    const Break before = page.places[at].before;
    if (before != Break::kNone) text += before == Break::kLine ? '\n' : ' ';
    if (page.labels[at] != kNotALetter) text += page.labels[at];
  }
  entries.note.text = RunningText(Tokenise(text));
  return entries;
}

PageStore::Ids PageStore::IdsOf(std::uint64_t digest) const {
  const std::string name = NoteName(digest);
  const Library::Notes notes = library_.ReadNotes(name);
  if (!notes.contains(name)) return {};
  const PageNote note = ParseNote(name, notes.at(name));
  return {note.first_id, std::min(note.entries, kMostEntriesOfPage)};
}

std::vector<Library::Entry> PageStore::EntriesApartFrom(std::span<const std::uint64_t> digests) const {
  std::vector<Library::Entry> entries = library_.Entries();
  for (const std::uint64_t digest : digests) {
    const Ids ids = IdsOf(digest);
    std::erase_if(entries, [&](const Library::Entry& entry) { return entry.id - ids.first < ids.count; });
  }
  return entries;
}

void PageStore::Replace(std::span<PageEntries> pages) {
  std::vector<Record> records;
  std::vector<std::string> labels;
  std::map<std::uint64_t, Ids> latest;
  std::vector<std::uint64_t> digests;
  for (const PageEntries& page : pages) {
    latest[page.digest] = IdsOf(page.digest);
    digests.push_back(page.digest);
    records.insert(records.end(), page.records.begin(), page.records.end());
    labels.insert(labels.end(), page.labels.begin(), page.labels.end());
  }
  const bool proofread = std::ranges::any_of(pages, [](const PageEntries& page) { return !page.misread.empty(); });
  const auto overruled = FindOverruled(proofread ? EntriesApartFrom(digests) : std::vector<Library::Entry>(), pages);
  std::uint32_t next_id = records.empty() ? 0 : library_.Add(records, labels);
  std::vector<std::uint32_t> outdated;
  Library::Notes notes;
  for (PageEntries& page : pages) {
    Ids& ids = latest[page.digest];
    page.removed = ids.count;
    for (std::uint32_t at = 0; at < ids.count; ++at) outdated.push_back(ids.first + at);
    ids = {next_id, static_cast<std::uint32_t>(page.records.size())};
    next_id += ids.count;
    page.note.first_id = ids.first;
    page.note.entries = ids.count;
    notes[NoteName(page.digest)] = FormatNote(page.note);
  }
  for (std::size_t page = 0; page < pages.size(); ++page) {
    pages[page].removed += overruled[page].size();
    outdated.insert(outdated.end(), overruled[page].begin(), overruled[page].end());
  }
  if (!outdated.empty()) library_.Remove(outdated);
  if (!notes.empty()) library_.WriteNotes(notes);
}

}  // namespace glyphd::reader
