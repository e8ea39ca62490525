#include "engine/opencl/tiles.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "engine/opencl/layout.h"

namespace glyphd {
namespace {

// Gathers the binary tree, from the bottom up, into nodes as wide as a vector.
template <std::size_t kLanes>
class TilePacker {
 public:
  TilePacker(const Segment& segment, std::size_t step) : segment_(segment), step_(step) {
    leaves_.reserve(segment.Size() / kLanes + 1);
  }

  Tiles Pack(const Device& device) {
    const Tree::Node& top = segment_.tree.nodes[0];
    const Child root = Wrap(top, Gather(top));
    return {.nodes = device.Upload(nodes_),
            .leaves = device.Upload(leaves_),
            .leaf_entries = std::move(leaf_entries_),
            .column_entries = std::move(column_entries_),
            .root = root.tile,
            .depth = root.depth};
  }

 private:
  struct Child {
    const Tree::Node* group;
    std::uint32_t tile;
    std::uint32_t depth;
  };

  static std::size_t ByteOf(std::size_t column) { return column % (kLanes / 2) * 2 + column / (kLanes / 2); }

  static void SetTraits(layout::Traits<kLanes>& traits, std::size_t column, const Box& box) {
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      traits.low[metric][ByteOf(column)] = box.low_metrics[metric];
      traits.high[metric][ByteOf(column)] = box.high_metrics[metric];
    }
    traits.classes[column] = box.classes;
    traits.first_index[column] = box.first_index;
  }

  void SetCells(layout::Leaf<kLanes>& leaf, std::size_t column, const Record& record) const {
    if (step_ == 1) {
      for (std::size_t pair = 0; pair < kCells / 2; ++pair) leaf.cells[pair][ByteOf(column)] = record.cells[pair];
      return;
    }
    const std::size_t start = step_ * (step_ == 2 ? column : column % 2 * (kLanes / 2) + column / 2);
    for (std::size_t pair = 0; pair < kCells / 2; pair += step_) {
      std::copy_n(&record.cells[pair], step_, &leaf.cells[pair + start / kLanes][start % kLanes]);
    }
  }

  // At most kLanes tiles that together hold the entries of `group`.
  std::vector<Child> Gather(const Tree::Node& group) {
    if (group.count <= kLanes) return {AddLeaf(group)};
    const Tree::Node& left_group = segment_.tree.nodes[group.left];
    const Tree::Node& right_group = segment_.tree.nodes[group.left + 1];
    std::vector<Child> left = Gather(left_group);
    std::vector<Child> right = Gather(right_group);
    while (left.size() + right.size() > kLanes) {
      if (left.size() > right.size()) {
        left = {Wrap(left_group, left)};
      } else {
        right = {Wrap(right_group, right)};
      }
    }
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }

  Child Wrap(const Tree::Node& group, const std::vector<Child>& children) {
    if (children.size() == 1) return children[0];
    layout::Node<kLanes>& node = nodes_.emplace_back();
    std::uint32_t depth = 0;
    for (std::size_t column = 0; column < children.size(); ++column) {
      const Box& box = children[column].group->box;
      column_entries_.push_back(segment_.tree.Indexes(*children[column].group));
      for (std::size_t cell = 0; cell < kCells; ++cell) {
        node.cells[cell % 2 * 32 + cell / 2][ByteOf(column)] = box.low_levels[cell] << 4U | box.high_levels[cell];
      }
      SetTraits(node.traits, column, box);
      node.children[column] = children[column].tile;
      depth = std::max(depth, children[column].depth);
    }
    column_entries_.resize(nodes_.size() * kLanes);
    return {&group, static_cast<std::uint32_t>(nodes_.size() - 1), depth + 1};
  }

  Child AddLeaf(const Tree::Node& group) {
    layout::Leaf<kLanes>& leaf = leaves_.emplace_back();
    const auto indexes = leaf_entries_.emplace_back(segment_.tree.Indexes(group));
    for (const std::uint32_t index : indexes) __builtin_prefetch(&segment_.records[index].cells[16]);
    for (std::size_t column = 0; column < indexes.size(); ++column) {
      const Record record = segment_.records[indexes[column]];
      std::uint16_t norm = 0;
      for (const std::uint8_t pair : record.cells) {
        const std::uint16_t high = pair >> 4U;
        const std::uint16_t low = pair & 15U;
        norm += 8 * (high * high + low * low) + 15 * low;
      }
      leaf.norms[column] = norm;
      SetCells(leaf, column, record);
      SetTraits(leaf.traits, column, Box::Of(record, indexes[column]));
    }
    return {&group, static_cast<std::uint32_t>(leaves_.size() - 1) | layout::kIsLeaf, 0};
  }

  const Segment& segment_;
  std::size_t step_;
  std::vector<layout::Node<kLanes>> nodes_;
  std::vector<layout::Leaf<kLanes>> leaves_;
  std::vector<Tiles::Entries> leaf_entries_;
  std::vector<Tiles::Entries> column_entries_;
};

// The blocks of scan_bits.cl.
std::vector<std::uint8_t> PackPlanes(const std::vector<Record>& records, std::size_t lanes) {
  constexpr std::size_t kBits = 256;
  constexpr std::size_t kPlanes = kBits + 1 + 8;
  std::vector<std::uint8_t> planes((records.size() + 8 * lanes - 1) / (8 * lanes) * kPlanes * lanes);
  for (std::size_t index = 0; index < records.size(); ++index) {
    std::uint8_t* column = &planes[index / (8 * lanes) * kPlanes * lanes + index / 8 % lanes];
    const auto set = [&](std::size_t first_plane, std::uint64_t bits) {
      for (; bits != 0; bits &= bits - 1) column[(first_plane + std::countr_zero(bits)) * lanes] |= 1U << index % 8;
    };
    std::size_t zeros = kBits;
    for (std::size_t first = 0; const auto word : std::bit_cast<std::array<std::uint64_t, 4>>(records[index].cells)) {
      set(first, word);
      first += 64;
      zeros -= std::popcount(word);
    }
    set(kBits + 1, (zeros + 1) / 2);
  }
  return planes;
}

}  // namespace

Tiles PackTiles(const Device& device, const Segment& segment, const TileShape& shape) {
  Tiles tiles = shape.lanes == 32 ? TilePacker<32>(segment, shape.step).Pack(device)
                                  : TilePacker<64>(segment, shape.step).Pack(device);
  tiles.planes = shape.bit_planes ? device.Upload(PackPlanes(segment.records, shape.lanes)) : device.Upload(nullptr, 0);
  tiles.records = device.Upload(segment.records);
  tiles.ids = device.Upload(segment.ids);
  return tiles;
}

std::vector<std::uint32_t> PackGroups(const Tiles& tiles, const TileShape& shape,
                                      const std::vector<std::uint32_t>& groups) {
  std::vector<std::uint32_t> packed;
  for (const Tiles::Entries entries : tiles.leaf_entries) {
    for (const std::uint32_t index : entries) packed.push_back(groups[index]);
    packed.insert(packed.end(), shape.lanes - entries.size(), layout::kMixed);
  }
  for (const Tiles::Entries entries : tiles.column_entries) {
    const auto like_the_first = [&](std::uint32_t index) { return groups[index] == groups[entries[0]]; };
    packed.push_back(!entries.empty() && std::ranges::all_of(entries, like_the_first) ? groups[entries[0]]
                                                                                      : layout::kMixed);
  }
  packed.insert(packed.end(), groups.begin(), groups.end());
  return packed;
}

}  // namespace glyphd
