#include "engine/store/entries.h"

#include <fmt/core.h>

#include <algorithm>

#include "glyphd/error.h"
#include "proto/fields.h"

namespace glyphd {

void AppendEntry(std::string& bytes, const Entry& entry) {
  AppendField(bytes, entry.id);
  AppendField(bytes, entry.record);
  AppendField(bytes, static_cast<std::uint8_t>(entry.label.size()));
  bytes += entry.label;
}

LibraryBuilder::LibraryBuilder(LibraryHead head, std::size_t stored_bytes) : head_(std::move(head)) {
  const std::size_t expected = std::min<std::size_t>(head_.size, stored_bytes / kStoredEntryBytes);
  ids_.reserve(expected);
  records_.reserve(expected);
}

void LibraryBuilder::Read(std::string_view entries) {
  for (FieldReader reader(entries); !reader.Rest().empty();) {
    ids_.push_back(reader.Take<std::uint32_t>());
    records_.push_back(reader.Take<Record>());
    const std::string_view label = reader.TakeBytes(reader.Take<std::uint8_t>());
    if (label.empty()) continue;
    CheckLabel(label);
    labels_.reserve(ids_.capacity());
    labels_.resize(ids_.size());
    labels_.back() = label;
  }
}

Snapshot LibraryBuilder::Finish() && {
  if (ids_.size() != head_.size) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("it holds {} entries where it should hold {}", ids_.size(), head_.size));
  }
  if (!labels_.empty()) labels_.resize(ids_.size());
  Snapshot library(Model::Parse(head_.model), head_.encoder);
  library.Load(std::move(ids_), std::move(records_), labels_, head_.next_id);
  if (library.Fingerprint() != head_.fingerprint) {
    throw Error(ErrorKind::kInvalid, "its entries do not have the fingerprint that was stored with them");
  }
  return library;
}

}  // namespace glyphd
