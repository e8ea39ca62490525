#include "engine/library/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "glyphd/error.h"

namespace glyphd {
namespace {

// The last segment is the tail while it is smaller than this. Each addition rebuilds the tail; nothing but a merge
// replaces any other segment, so a merge can run beside additions.
constexpr std::uint32_t kTailEntries = 256;
// A segment is merged with the later ones unless it is this many times their size. Each costs a launch per batch.
constexpr std::size_t kMergeRatio = 8;

void AppendPresent(const Part& part, std::vector<std::uint32_t>& ids, std::vector<Record>& records) {
  const Segment& segment = part.GetSegment();
  for (std::uint32_t index = 0; index < segment.Size(); ++index) {
    if (!part.Holds(index)) continue;
    ids.push_back(segment.ids[index]);
    records.push_back(segment.records[index]);
  }
}

}  // namespace

Snapshot::Snapshot(std::shared_ptr<const Model> model, std::string encoder, std::size_t max_segment_entries)
    : encoder_(std::move(encoder)), max_segment_entries_(max_segment_entries) {
  Remodel(std::move(model));
}

std::string Snapshot::Fingerprint() const { return (Digest(model_digest_) += entries_digest_).Hex(); }

std::string Snapshot::Revision() const {
  return (((DigestOfText(std::to_string(next_id_)) += model_digest_) += entries_digest_) += notes_.GetDigest()).Hex();
}

void Snapshot::RequireImagesOf(std::string_view encoder) const {
  if (!encoder_.empty() && encoder_ != encoder) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("this library was made with the encoder '{}', not with '{}': send that "
                            "encoder's records, not an image",
                            encoder_, encoder));
  }
  if (encoder_.empty() && model_->tables.CountsBits()) {
    throw Error(ErrorKind::kInvalid,
                "this library's model counts the bits of codes, which the encoder would blur as a picture: send the "
                "code as a record's cells, filled up with zeros, not as an image");
  }
}

// The first part that may hold `id` or a later one.
std::size_t Snapshot::PartFor(std::uint32_t id) const {
  const auto before = [id](const Part& part) { return part.GetSegment().ids.back() < id; };
  return std::ranges::partition_point(parts_, before) - parts_.begin();
}

const Record* Snapshot::Find(std::uint32_t id) const {
  const std::size_t position = PartFor(id);
  if (position == parts_.size()) return nullptr;
  const Part& part = parts_[position];
  const auto index = part.GetSegment().IndexOf(id);
  return index && part.Holds(*index) ? &part.GetSegment().records[*index] : nullptr;
}

void Snapshot::ForEach(std::uint32_t first_id, const std::function<bool(const Entry&)>& visit) const {
  for (const Part& part : parts_) {
    const Segment& segment = part.GetSegment();
    for (std::uint32_t index = segment.CountBelow(first_id); index < segment.Size(); ++index) {
      const std::uint32_t id = segment.ids[index];
      if (part.Holds(index) && !visit({id, segment.records[index], Label(id)})) return;
    }
  }
}

std::uint32_t Snapshot::Add(std::span<const Record> records, std::span<const std::string> labels) {
  const std::uint32_t first_id = next_id_;
  if (records.size() > kNoMatch - first_id) {
    throw Error(ErrorKind::kLimit, "this library has used up its 32-bit ids; import its entries into a new one");
  }
  std::vector<std::uint32_t> ids(records.size());
  std::iota(ids.begin(), ids.end(), first_id);
  Load(std::move(ids), {records.begin(), records.end()}, labels, first_id + records.size());
  return first_id;
}

void Snapshot::Load(std::vector<std::uint32_t> ids, std::vector<Record> records, std::span<const std::string> labels,
                    std::uint32_t next_id) {
  if (!labels.empty() && labels.size() != records.size()) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("{} labels for {} records; give one per record", labels.size(), records.size()));
  }
  if (ids.size() != records.size() || next_id < next_id_ ||
      std::ranges::adjacent_find(ids, std::greater_equal()) != ids.end() ||
      (!ids.empty() && (ids.front() < next_id_ || ids.back() >= next_id))) {
    throw Error(ErrorKind::kInvalid, "the entries' ids are out of order");
  }
  for (const std::string& label : labels) CheckLabel(label);
  next_id_ = next_id;
  if (ids.empty()) return;

  std::vector<Labels::Change> new_labels;
  for (std::size_t position = 0; position < ids.size(); ++position) {
    const std::string_view label = labels.empty() ? std::string_view() : labels[position];
    entries_digest_ += DigestOfEntry(ids[position], records[position], label);
    if (!label.empty()) new_labels.push_back({ids[position], label});
  }
  labels_.Set(new_labels);
  size_ += ids.size();

  std::vector<std::uint32_t> tail_order;
  if (SealedParts() < parts_.size()) {
    if (parts_.back().Present() == nullptr) tail_order = parts_.back().GetSegment().order;
    std::vector<std::uint32_t> tail_ids;
    std::vector<Record> tail_records;
    AppendPresent(parts_.back(), tail_ids, tail_records);
    ids.insert(ids.begin(), tail_ids.begin(), tail_ids.end());
    records.insert(records.begin(), tail_records.begin(), tail_records.end());
    parts_.pop_back();
  }
  if (ids.size() <= max_segment_entries_) {
    parts_.emplace_back(
        std::make_shared<const Segment>(std::move(ids), std::move(records), model_->tables, tail_order));
    return;
  }
  for (std::size_t first = 0; first < ids.size(); first += max_segment_entries_) {
    const std::size_t end = std::min(first + max_segment_entries_, ids.size());
    parts_.emplace_back(std::make_shared<const Segment>(std::vector(ids.data() + first, ids.data() + end),
                                                        std::vector(records.data() + first, records.data() + end),
                                                        model_->tables));
  }
}

std::vector<std::uint32_t> Snapshot::Remove(std::span<const std::uint32_t> ids) {
  std::vector<std::uint32_t> removed(ids.begin(), ids.end());
  std::ranges::sort(removed);
  removed.erase(std::unique(removed.begin(), removed.end()), removed.end());
  std::erase_if(removed, [this](std::uint32_t id) { return Find(id) == nullptr; });

  std::vector<std::vector<std::uint32_t>> indexes(parts_.size());
  std::vector<Labels::Change> cleared;
  for (const std::uint32_t id : removed) {
    const std::size_t position = PartFor(id);
    indexes[position].push_back(parts_[position].GetSegment().CountBelow(id));
    entries_digest_ -= DigestOfEntry(id, *Find(id), Label(id));
    if (!Label(id).empty()) cleared.push_back({id, {}});
  }
  labels_.Set(cleared);
  for (std::size_t position = 0; position < parts_.size(); ++position) parts_[position].Remove(indexes[position]);
  std::erase_if(parts_, [](const Part& part) { return part.Size() == 0; });
  size_ -= removed.size();
  return removed;
}

void Snapshot::Relabel(std::span<const Relabelling> changes) {
  std::map<std::uint32_t, std::string_view> latest;
  for (const Relabelling& change : changes) {
    if (Find(change.id) == nullptr) {
      throw Error(ErrorKind::kInvalid, fmt::format("the library has no entry with id {}", change.id));
    }
    CheckLabel(change.label);
    latest[change.id] = change.label;
  }
  std::vector<Labels::Change> new_labels;
  for (const auto& [id, label] : latest) {
    entries_digest_ -= DigestOfEntry(id, *Find(id), Label(id));
    entries_digest_ += DigestOfEntry(id, *Find(id), label);
    parts_[PartFor(id)].ForgetLabels();
    new_labels.push_back({id, label});
  }
  labels_.Set(new_labels);
}

void Snapshot::Remodel(std::shared_ptr<const Model> model) {
  model_ = std::move(model);
  model_digest_ = DigestOfModel(model_->tables, encoder_);
}

std::size_t Snapshot::SealedParts() const {
  return parts_.size() - (!parts_.empty() && parts_.back().GetSegment().Size() < kTailEntries ? 1 : 0);
}

// Empty where no merge is due. From the back, the parts fall into runs that would each fit one segment; the first
// run that needs a merge gets it.
std::span<const Part> Snapshot::PartsToMerge() const {
  std::size_t end = SealedParts();
  std::size_t first = end;
  std::size_t later = 0;
  for (std::size_t position = end; position-- > 0;) {
    const Part& part = parts_[position];
    if (part.Size() + later > max_segment_entries_) {
      if (first < end) break;
      first = end = position + 1;
      later = 0;
    }
    const bool many_removed = part.Size() < part.GetSegment().Size() / 4 * 3;
    if (many_removed || part.Size() < kMergeRatio * later) first = position;
    later += part.Size();
  }
  return std::span(parts_).subspan(first, end - first);
}

bool Snapshot::WantsMerge() const { return !PartsToMerge().empty(); }

std::shared_ptr<const Segment> Snapshot::BuildMerged() const {
  const auto parts = PartsToMerge();
  if (parts.empty()) return nullptr;
  std::size_t count = 0;
  for (const Part& part : parts) count += part.Size();
  std::vector<std::uint32_t> ids;
  std::vector<Record> records;
  ids.reserve(count);
  records.reserve(count);
  for (const Part& part : parts) AppendPresent(part, ids, records);
  return std::make_shared<const Segment>(std::move(ids), std::move(records), model_->tables);
}

void Snapshot::ApplyMerged(const std::shared_ptr<const Segment>& merged) {
  if (!merged) return;
  std::vector<std::uint32_t> removed_since;
  for (std::uint32_t index = 0; index < merged->Size(); ++index) {
    if (Find(merged->ids[index]) == nullptr) removed_since.push_back(index);
  }
  Part part(merged);
  part.Remove(removed_since);
  if (part.Size() == 0) return;

  const auto first = parts_.begin() + static_cast<std::ptrdiff_t>(PartFor(merged->ids.front()));
  auto last = first;
  std::size_t replaced = 0;
  for (; last != parts_.end() && last->GetSegment().ids.front() <= merged->ids.back(); ++last) replaced += last->Size();
  // Removals can turn a small merged segment into the tail, which may then have grown: the merge is stale.
  if (replaced != part.Size()) return;
  *first = std::move(part);
  parts_.erase(first + 1, last);
}

}  // namespace glyphd
