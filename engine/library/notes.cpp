#include "engine/library/notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "proto/note_name.h"

namespace glyphd {
namespace {

void CheckNoteLimit(std::size_t amount, std::size_t limit, std::string_view what) {
  if (amount > limit) throw Error(ErrorKind::kLimit, fmt::format("{} would be {}, past {}", what, amount, limit));
}

}  // namespace

std::span<const std::shared_ptr<const Note>> Notes::StartingWith(std::string_view prefix) const {
  if (!sorted_) return {};
  const auto start = [&](const auto& note) { return std::string_view(note->name).substr(0, prefix.size()); };
  return std::ranges::equal_range(*sorted_, prefix, {}, start);
}

const Note* Notes::Find(std::string_view name) const {
  const auto found = StartingWith(name);
  return !found.empty() && found.front()->name == name ? found.front().get() : nullptr;
}

void Notes::Set(ByName changes) {
  const auto old = StartingWith("");
  std::vector<std::shared_ptr<const Note>> sorted;
  sorted.reserve(old.size() + changes.size());
  Notes changed = *this;
  auto kept = old.begin();
  for (auto& [name, bytes] : changes) {
    CheckNoteName(name);
    CheckNoteLimit(bytes.size(), kMaxNoteBytes, "the bytes of a note");
    const auto place = std::ranges::lower_bound(kept, old.end(), name, {}, &Note::name);
    sorted.insert(sorted.end(), kept, place);
    kept = place;
    if (kept != old.end() && (*kept)->name == name) {
      changed.bytes_ -= (*kept)->bytes.size();
      changed.digest_ -= (*kept++)->digest;
    }
    if (bytes.empty()) continue;
    const Digest digest = DigestOfNote(name, bytes);
    changed.bytes_ += bytes.size();
    changed.digest_ += digest;
    sorted.push_back(std::make_shared<const Note>(Note{name, std::move(bytes), digest}));
  }
  sorted.insert(sorted.end(), kept, old.end());
  CheckNoteLimit(sorted.size(), kMaxNotes, "the number of the library's notes");
  CheckNoteLimit(changed.bytes_, kMaxBytesOfAllNotes, "the bytes of all the library's notes");
  changed.sorted_ = std::make_shared<const decltype(sorted)>(std::move(sorted));
  *this = std::move(changed);
}

}  // namespace glyphd
