// A segment as one version of a library sees it: some of its entries removed, some labelled.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/library/labels.h"
#include "engine/library/segment.h"

namespace glyphd {

// A 32-bit column, or a bit set, over a segment's indexes. Backends attach their device copies.
struct Column {
  std::vector<std::uint32_t> words;
  std::unique_ptr<Attachments> attachments = std::make_unique<Attachments>();

  [[nodiscard]] bool Test(std::uint32_t index) const { return (words[index / 32] >> index % 32 & 1U) != 0; }
};

class Part {
 public:
  explicit Part(std::shared_ptr<const Segment> segment);

  [[nodiscard]] const Segment& GetSegment() const { return *segment_; }
  [[nodiscard]] std::uint32_t Size() const { return size_; }
  [[nodiscard]] bool Holds(std::uint32_t index) const { return !present_ || present_->Test(index); }

  // Bit set of the entries not removed; null where that is all of them.
  [[nodiscard]] const Column* Present() const { return present_.get(); }
  // Bit set of the present entries that have a label. Made on first use.
  [[nodiscard]] const Column& Labelled(const Labels& labels) const;
  // For each entry, the first index with the same label, or its own if it has none. Made on first use.
  [[nodiscard]] const Column& Groups(const Labels& labels) const;
  // Whether those two would return at once, without a pass over the entries.
  [[nodiscard]] bool HasLabelled() const;
  [[nodiscard]] bool HasGroups() const;

  // `indexes` are present and distinct.
  void Remove(std::span<const std::uint32_t> indexes);
  // To be called when a label in this part has changed.
  void ForgetLabels();

 private:
  struct LabelColumns;

  std::shared_ptr<const Segment> segment_;
  std::shared_ptr<const Column> present_;
  std::shared_ptr<LabelColumns> label_columns_;
  std::uint32_t size_;
};

}  // namespace glyphd
