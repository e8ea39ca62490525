#include "ocr/train/page_store.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "ocr/base/refuse.h"
#include "ocr/recognise/recogniser.h"
#include "ocr/train/overruling.h"

namespace glyphd::reader {
namespace {

std::string NoteName(std::uint64_t digest) { return fmt::format("{}{:016x}", kPageNotePrefix, digest); }

// The ids that a note says its page gave. Nothing if the note is damaged.
std::optional<std::vector<std::uint32_t>> IdsInNote(const std::string& name, const std::string& bytes,
                                                    std::uint32_t next_id) {
  const std::optional<PageNote> note = ParseSoundNote(name, bytes);
  if (!note || std::uint64_t{note->first_id} + note->entries > next_id) return std::nullopt;
  std::vector<std::uint32_t> ids(note->entries);
  std::iota(ids.begin(), ids.end(), note->first_id);
  return ids;
}

std::vector<std::uint32_t> IdsOfPage(Library::Version& version, std::uint64_t digest) {
  const std::string name = NoteName(digest);
  Library::Notes notes = version.ReadNotes(name);
  return IdsInNote(name, notes[name], version.next_id).value_or(std::vector<std::uint32_t>());
}

std::vector<Library::Entry> EntriesWithout(Library::Version& version, std::vector<std::uint32_t> ids) {
  std::ranges::sort(ids);
  std::vector<Library::Entry> entries = version.Entries();
  std::erase_if(entries, [&](const Library::Entry& entry) { return std::ranges::binary_search(ids, entry.id); });
  return entries;
}

// Gives `work` the current version, and then later ones for as long as other writers overtake it.
auto OnCurrentVersion(Library& library, const auto& work) {
  constexpr int kMostTries = 100;
  for (int tries = 1;; ++tries) {
    try {
      return work(*PinForImages(library));
    } catch (const Error& error) {
      if (error.Kind() != ErrorKind::kChanged || tries == kMostTries) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(std::random_device()() % tries));
    }
  }
}

Amendment Replacement(Library::Version& version, std::span<PageEntries> pages) {
  Amendment change{.if_revision = version.revision};
  std::map<std::uint64_t, std::size_t> last;  // Where a page is given twice, the second counts
  for (std::size_t at = 0; at < pages.size(); ++at) last[pages[at].digest] = at;
  for (std::size_t at = 0; at < pages.size(); ++at) {
    PageEntries& page = pages[at];
    if (last[page.digest] != at) {
      std::ranges::copy(page.note.checked, std::back_inserter(pages[last[page.digest]].note.checked));
      page = {.digest = page.digest};
      continue;
    }
    const std::vector<std::uint32_t> outdated = IdsOfPage(version, page.digest);
    change.remove.insert(change.remove.end(), outdated.begin(), outdated.end());
    page.removed = outdated.size();
    page.note.first_id = version.next_id + change.records.size();
    page.note.entries = page.records.size();
    change.notes[NoteName(page.digest)] =
        page.records.empty() && page.note.text.empty() && page.note.checked.empty() ? "" : FormatNote(page.note);
    change.records.insert(change.records.end(), page.records.begin(), page.records.end());
    change.labels.insert(change.labels.end(), page.labels.begin(), page.labels.end());
  }
  if (std::ranges::all_of(pages, &std::string::empty, &PageEntries::misread)) return change;
  const auto overruled = FindOverruled(EntriesWithout(version, change.remove), pages);
  for (std::size_t at = 0; at < pages.size(); ++at) {
    pages[at].removed += overruled[at].size();
    change.remove.insert(change.remove.end(), overruled[at].begin(), overruled[at].end());
  }
  return change;
}

}  // namespace

std::vector<Library::Entry> PageStore::EntriesApartFrom(std::span<const std::uint64_t> digests) {
  return OnCurrentVersion(library_, [&](Library::Version& version) {
    std::vector<std::uint32_t> ids;
    for (const std::uint64_t digest : digests) std::ranges::copy(IdsOfPage(version, digest), std::back_inserter(ids));
    return EntriesWithout(version, std::move(ids));
  });
}

void PageStore::Replace(std::span<PageEntries> pages) {
  OnCurrentVersion(library_, [&](Library::Version& version) { library_.Amend(Replacement(version, pages)); });
}

Amendment PageStore::Prune(bool entries) {
  return OnCurrentVersion(library_, [&](Library::Version& version) {
    Amendment change{.if_revision = version.revision};
    std::vector<std::uint32_t> owned;
    for (const auto& [name, bytes] : version.ReadNotes(kPageNotePrefix)) {
      if (const auto ids = IdsInNote(name, bytes, version.next_id)) {
        owned.insert(owned.end(), ids->begin(), ids->end());
      } else {
        change.notes[name] = "";
      }
    }
    if (entries && owned.empty() && change.notes.empty()) {
      RefuseInput(
          "no page has taught this library, so that would remove all its labelled entries: import the pages first");
    }
    if (entries) {
      for (const Library::Entry& entry : EntriesWithout(version, std::move(owned))) change.remove.push_back(entry.id);
    }
    library_.Amend(change);
    return change;
  });
}

}  // namespace glyphd::reader
