// An immutable run of library entries.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/model/model.h"
#include "engine/sieve/tree.h"

namespace glyphd {

// Entries stand in order of id, so an entry's position here, its index, breaks ties as its id does.
struct Segment {
  // `entry_ids` ascend and are not empty. `tables` only guide the tree's shape: the segment serves any model.
  Segment(std::vector<std::uint32_t> entry_ids, std::vector<Record> entry_records, const Tables& tables,
          std::span<const std::uint32_t> earlier_order = {});

  [[nodiscard]] std::uint32_t Size() const { return static_cast<std::uint32_t>(ids.size()); }
  // How many of the ids are below `id`.
  [[nodiscard]] std::uint32_t CountBelow(std::uint32_t id) const;
  [[nodiscard]] std::optional<std::uint32_t> IndexOf(std::uint32_t id) const;

  std::vector<std::uint32_t> ids;
  std::vector<Record> records;
  std::vector<std::uint32_t> order;  // See TreeOrder
  Attachments attachments;
};

}  // namespace glyphd
