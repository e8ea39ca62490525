#include "engine/store/entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "glyphd/error.h"
#include "proto/fields.h"

namespace glyphd {

void AppendEntry(std::string& bytes, const Entry& entry) {
  AppendField(bytes, entry.id);
  AppendField(bytes, entry.record);
  AppendField(bytes, static_cast<std::uint8_t>(entry.label.size()));
  bytes += entry.label;
}

LibraryBuilder::LibraryBuilder(LibraryHead head)
    : head_(std::move(head)), library_(Model::Parse(head_.model), head_.encoder) {
  library_.SetNotes(head_.notes);
}

void LibraryBuilder::Read(std::string_view entries) {
  for (FieldReader reader(entries); !reader.Rest().empty();) {
    if (Full()) throw Error(ErrorKind::kInvalid, fmt::format("it holds more than its {} entries", head_.size));
    if (ids_.size() == kMaxSegmentEntries) AddSegment(ids_.back() + 1);
    if (ids_.empty()) {
      ids_.reserve(std::min(head_.size - library_.Size(), kMaxSegmentEntries));
      records_.reserve(ids_.capacity());
    }
    ids_.push_back(reader.Take<std::uint32_t>());
    records_.push_back(reader.Take<Record>());
    const std::string_view label = reader.TakeBytes(reader.Take<std::uint8_t>());
    if (label.empty()) continue;
    labels_.reserve(ids_.capacity());
    labels_.resize(ids_.size());
    labels_.back() = label;
  }
}

void LibraryBuilder::AddSegment(std::uint32_t next_id) {
  if (!labels_.empty()) labels_.resize(ids_.size());
  library_.Load(std::exchange(ids_, {}), std::exchange(records_, {}), std::exchange(labels_, {}), next_id);
}

Snapshot LibraryBuilder::Finish() && {
  if (!Full()) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("it holds {} entries where it should hold {}", library_.Size() + ids_.size(), head_.size));
  }
  AddSegment(head_.next_id);
  if (library_.Fingerprint() != head_.fingerprint) {
    throw Error(ErrorKind::kInvalid, "its entries do not have the fingerprint that was stored with them");
  }
  return std::move(library_);
}

}  // namespace glyphd
