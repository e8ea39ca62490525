#include "engine/library/part.h"

#include <atomic>
#include <bit>
#include <string_view>

#include "engine/model/mutex.h"

namespace glyphd {

// Shared by the versions of a library in which this part is the same.
struct Part::LabelColumns {
  struct Lazy {
    template <typename Fill>
    const Column& Get(Fill fill) {
      if (made) return column;
      const Lock lock(mutex);
      if (!made) fill(column.words);
      made = true;
      return column;
    }

    Mutex mutex;  // Guards `column` until it is made; after that it never changes
    std::atomic<bool> made = false;
    Column column;
  };

  Lazy labelled;
  Lazy groups;
};

Part::Part(std::shared_ptr<const Segment> segment)
    : segment_(std::move(segment)), label_columns_(std::make_shared<LabelColumns>()), size_(segment_->Size()) {}

const Column& Part::Labelled(const Labels& labels) const {
  return label_columns_->labelled.Get([&](std::vector<std::uint32_t>& words) {
    words.resize((segment_->Size() + 31) / 32);
    for (std::uint32_t index = 0; index < segment_->Size(); ++index) {
      if (Holds(index) && !labels.Get(segment_->ids[index]).empty()) words[index / 32] |= 1U << index % 32;
    }
  });
}

const Column& Part::Groups(const Labels& labels) const {
  return label_columns_->groups.Get([&](std::vector<std::uint32_t>& words) {
    words.resize(segment_->Size());
    // A hash table of indexes. A map of labels takes several times as long where most of them differ.
    constexpr std::uint32_t kFree = ~0U;
    std::vector<std::uint32_t> firsts(std::bit_ceil(2 * words.size()), kFree);
    std::vector<std::string_view> seen(words.size());
    for (std::uint32_t index = 0; index < words.size(); ++index) {
      const std::string_view label = seen[index] = labels.Get(segment_->ids[index]);
      words[index] = index;
      if (label.empty()) continue;
      const std::size_t mask = firsts.size() - 1;
      std::size_t slot = std::hash<std::string_view>()(label) & mask;
      while (firsts[slot] != kFree && seen[firsts[slot]] != label) slot = (slot + 1) & mask;
      if (firsts[slot] == kFree) firsts[slot] = index;
      words[index] = firsts[slot];
    }
  });
}

bool Part::HasLabelled() const { return label_columns_->labelled.made; }

bool Part::HasGroups() const { return label_columns_->groups.made; }

void Part::Remove(std::span<const std::uint32_t> indexes) {
  if (indexes.empty()) return;
  auto present = std::make_shared<Column>();
  present->words = present_ ? present_->words : std::vector<std::uint32_t>((segment_->Size() + 31) / 32, ~0U);
  for (const std::uint32_t index : indexes) present->words[index / 32] &= ~(1U << index % 32);
  present_ = std::move(present);
  size_ -= indexes.size();
  ForgetLabels();
}

void Part::ForgetLabels() { label_columns_ = std::make_shared<LabelColumns>(); }

}  // namespace glyphd
