#include "engine/library/segment.h"

#include <algorithm>

namespace glyphd {

Segment::Segment(std::vector<std::uint32_t> entry_ids, std::vector<Record> entry_records, const Tables& tables,
                 std::span<const std::uint32_t> earlier_order)
    : ids(std::move(entry_ids)), records(std::move(entry_records)), order(TreeOrder(records, tables, earlier_order)) {}

std::uint32_t Segment::CountBelow(std::uint32_t id) const {
  if (id <= ids.front()) return 0;
  if (id > ids.back()) return Size();
  if (ids.back() - ids.front() == Size() - 1) return id - ids.front();
  return static_cast<std::uint32_t>(std::ranges::lower_bound(ids, id) - ids.begin());
}

std::optional<std::uint32_t> Segment::IndexOf(std::uint32_t id) const {
  const std::uint32_t index = CountBelow(id);
  if (index == Size() || ids[index] != id) return std::nullopt;
  return index;
}

}  // namespace glyphd
