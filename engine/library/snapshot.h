// One version of a library.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/library/digest.h"
#include "engine/library/labels.h"
#include "engine/library/notes.h"
#include "engine/library/part.h"
#include "engine/model/model.h"

namespace glyphd {

// No segment is larger. A segment is the unit of scoring, so this bounds a launch and a buffer on the device.
inline constexpr std::size_t kMaxSegmentEntries = std::size_t{1} << 20U;

// Views into a snapshot; they last as long as it does.
struct Entry {
  std::uint32_t id;
  const Record& record;
  std::string_view label;
};

struct Relabelling {
  std::uint32_t id;
  std::string label;
};

// A value whose copies share nearly all their storage. To change a library, copy its snapshot, change the copy and
// publish it as a shared_ptr<const Snapshot>; const members are safe from any thread.
// A change that throws Error leaves the snapshot as it was; after std::bad_alloc, throw the snapshot away.
class Snapshot {
 public:
  Snapshot(std::shared_ptr<const Model> model, std::string encoder,
           std::size_t max_segment_entries = kMaxSegmentEntries);

  [[nodiscard]] const Model& GetModel() const { return *model_; }
  [[nodiscard]] const std::string& Encoder() const { return encoder_; }
  [[nodiscard]] std::size_t Size() const { return size_; }
  [[nodiscard]] std::uint32_t NextId() const { return next_id_; }
  // 32 hexadecimal digits.
  [[nodiscard]] std::string Fingerprint() const;
  // The same, but it also covers the notes and the next id.
  [[nodiscard]] std::string Revision() const;
  // The condition IF: whether that is its fingerprint or its revision.
  [[nodiscard]] bool Is(std::string_view wanted) const { return wanted == Fingerprint() || wanted == Revision(); }
  // Throws Error (kInvalid) unless it makes sense to match its entries with images that `encoder` has made records of.
  void RequireImagesOf(std::string_view encoder) const;

  // Null for an id that is not there. Its `bound` and `limit` are as they were added.
  [[nodiscard]] const Record* Find(std::uint32_t id) const;
  // Empty for an unlabelled entry, and for an id that is not there.
  [[nodiscard]] std::string_view Label(std::uint32_t id) const { return labels_.Get(id); }
  // Visits the entries from `first_id` on, in order of id, until `visit` returns false.
  void ForEach(std::uint32_t first_id, const std::function<bool(const Entry&)>& visit) const;

  // In order of id.
  [[nodiscard]] const std::vector<Part>& Parts() const { return parts_; }
  [[nodiscard]] const Labels& AllLabels() const { return labels_; }
  [[nodiscard]] const Notes& AllNotes() const { return notes_; }

  // Returns the first new id. `labels` is empty or has one per record, each valid (see CheckLabel).
  // The cost follows the number of records, not the size of the library.
  std::uint32_t Add(std::span<const Record> records, std::span<const std::string> labels = {});
  // Add for stored entries. Throws unless `ids` ascend, from at least NextId() to below `next_id`.
  // Few large calls give the few large segments that score fastest.
  void Load(std::vector<std::uint32_t> ids, std::vector<Record> records, std::span<const std::string> labels,
            std::uint32_t next_id);
  // Returns the ids that were there, ascending.
  std::vector<std::uint32_t> Remove(std::span<const std::uint32_t> ids);
  // Throws for an unknown id or an invalid label. Of two for the same id, the later holds.
  void Relabel(std::span<const Relabelling> changes);
  void Remodel(std::shared_ptr<const Model> model);
  // See Notes::Set.
  void Annotate(Notes::ByName changes) { notes_.Set(std::move(changes)); }
  void SetNotes(Notes notes) { notes_ = std::move(notes); }

  // Changes leave more and more segments behind. BuildMerged makes one segment out of several, without their removed
  // entries: it is slow, and meant for a background thread. ApplyMerged is quick, and puts that segment into this or
  // any later version of the same library. One merge at a time for each library.
  [[nodiscard]] bool WantsMerge() const;
  [[nodiscard]] std::shared_ptr<const Segment> BuildMerged() const;
  void ApplyMerged(const std::shared_ptr<const Segment>& merged);

 private:
  [[nodiscard]] std::span<const Part> PartsToMerge() const;
  [[nodiscard]] std::size_t SealedParts() const;
  [[nodiscard]] std::size_t PartFor(std::uint32_t id) const;

  std::shared_ptr<const Model> model_;
  std::string encoder_;
  std::vector<Part> parts_;
  Labels labels_;
  Notes notes_;
  std::size_t max_segment_entries_;
  std::size_t size_ = 0;
  std::uint32_t next_id_ = 0;
  Digest model_digest_;
  Digest entries_digest_;
};

}  // namespace glyphd
