#include "engine/opencl/cpu_tiles.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/opencl/cpu_layout.h"

namespace glyphd {
namespace {

using cpu_layout::kColumns;
static_assert(Tree::kLeafEntries == kColumns && Tree::kBranchEntries == kColumns * kColumns);

// The boxes of a segment: those of its leaves, then those of its branches.
class BoxList {
 public:
  explicit BoxList(const Segment& segment)
      : order_(segment.tree.order), leaves_((segment.Size() + kColumns - 1) / kColumns) {}

  [[nodiscard]] std::size_t Leaves() const { return leaves_; }
  [[nodiscard]] std::size_t size() const { return leaves_ + (leaves_ + kColumns - 1) / kColumns; }
  [[nodiscard]] std::size_t BranchOf(std::size_t leaf) const { return leaves_ + leaf / kColumns; }

  [[nodiscard]] std::span<const std::uint32_t> Indexes(std::size_t box) const {
    const std::size_t width = box < leaves_ ? Tree::kLeafEntries : Tree::kBranchEntries;
    const auto rest = order_.subspan((box < leaves_ ? box : box - leaves_) * width);
    return rest.first(std::min(width, rest.size()));
  }

 private:
  std::span<const std::uint32_t> order_;
  std::size_t leaves_;
};

// The mean of some entries.
class Centre {
 public:
  void Add(const Record& record) {
    ++count_;
    for (std::size_t pair = 0; pair < kCells / 2; ++pair) {
      levels_[2 * pair] += record.cells[pair] >> 4U;
      levels_[2 * pair + 1] += record.cells[pair] & 15U;
    }
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      metrics_[metric] += record.Knows(metric) ? record.metrics[metric] : 0;
      knowing_[metric] += record.Knows(metric) ? 1 : 0;
    }
  }

  [[nodiscard]] Box AsBox() const {
    Record mean;
    for (std::size_t cell = 0; cell < kCells; ++cell) mean.SetLevel(cell, (levels_[cell] + count_ / 2) / count_);
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      if (knowing_[metric] == 0) continue;
      mean.metrics[metric] = (metrics_[metric] + knowing_[metric] / 2) / knowing_[metric];
      mean.known |= 1U << metric;
    }
    return Box::Of(mean, 0);
  }

 private:
  std::uint32_t count_ = 0;
  std::array<std::uint16_t, kCells> levels_{};
  std::array<std::uint32_t, kMetrics> metrics_{};
  std::array<std::uint32_t, kMetrics> knowing_{};
};

template <typename T>
void PutAt(std::vector<std::byte>& bytes, std::size_t start, std::size_t position, const T& value) {
  std::memcpy(&bytes[start + position * sizeof(T)], &value, sizeof(T));
}

cpu_layout::Box PackBox(const Box& box) {
  cpu_layout::Box packed{.first_index = box.first_index, .classes = box.classes};
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    packed.rows[cpu_layout::PlaceOfCell(cell)] = (box.low_levels[cell] * kLevels + box.high_levels[cell]) * kLevels;
  }
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    packed.low[metric] = box.low_metrics[metric] * 0x01010101U;
    packed.high[metric] = box.high_metrics[metric] * 0x01010101U;
  }
  return packed;
}

// `kStep` of a record's bytes stand together: 1 for cpu_shuffle.cl, and 2 or 4 for cpu_dot.cl.
template <std::size_t kStep>
cpu_layout::Leaf PackLeaf(std::span<const Record> records, std::span<const std::uint32_t> indexes) {
  cpu_layout::Leaf leaf{};
  leaf.lowest.fill(255);
  for (std::size_t column = 0; column < kColumns; ++column) {
    const std::uint32_t index = indexes[column < indexes.size() ? column : 0];
    const Record record = records[index];
    const std::size_t place = kStep == 1   ? column / 16 * 16 + column % 8 * 2 + column / 8 % 2
                              : kStep == 2 ? column
                                           : column % 2 * (kColumns / 2) + column / 2;
    for (std::size_t pair = 0; pair < kCells / 2; pair += kStep) {
      std::copy_n(&record.cells[pair], kStep, &leaf.cells[pair * kColumns + place * kStep]);
    }
    std::uint16_t norm = 0;
    for (const std::uint16_t pair : record.cells) norm += (pair >> 4U) * (pair >> 4U) + (pair & 15U) * (pair & 15U);
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      leaf.metrics[metric][column] = record.metrics[metric];
      if (!record.Knows(metric)) continue;
      leaf.lowest[metric] = std::min(leaf.lowest[metric], record.metrics[metric]);
      leaf.highest[metric] = std::max(leaf.highest[metric], record.metrics[metric]);
    }
    leaf.known[column] = record.known;
    leaf.norms[column] = norm;
    leaf.classes[column] = column < indexes.size() ? record.classes : 0;
    leaf.indexes[column] = index;
  }
  return leaf;
}

template <std::size_t kStep>
std::vector<std::byte> PackTree(const Segment& segment) {
  const BoxList boxes(segment);
  const std::size_t boxes_start = boxes.Leaves() * sizeof(cpu_layout::Leaf);
  std::vector<std::byte> tiles(boxes_start + (2 * boxes.size() + cpu_layout::kSpareBoxes) * sizeof(cpu_layout::Box));
  Centre branch_centre;
  for (std::size_t leaf = 0; leaf < boxes.Leaves(); ++leaf) {
    const auto indexes = boxes.Indexes(leaf);
    for (const std::uint32_t index : indexes) __builtin_prefetch(&segment.records[index].cells[16]);
    PutAt(tiles, 0, leaf, PackLeaf<kStep>(segment.records, indexes));
    Centre centre;
    for (const std::uint32_t index : indexes) {
      centre.Add(segment.records[index]);
      branch_centre.Add(segment.records[index]);
    }
    PutAt(tiles, boxes_start, boxes.size() + leaf, PackBox(centre.AsBox()));
    if (leaf % kColumns == kColumns - 1 || leaf == boxes.Leaves() - 1) {
      PutAt(tiles, boxes_start, boxes.size() + boxes.BranchOf(leaf), PackBox(branch_centre.AsBox()));
      branch_centre = {};
    }
  }
  for (const Tree::Node& node : segment.tree.nodes) {
    const std::size_t leaf = node.first / kColumns;
    if (node.IsLeaf()) PutAt(tiles, boxes_start, leaf, PackBox(node.box));
    if (leaf % kColumns == 0 && node.count == boxes.Indexes(boxes.BranchOf(leaf)).size()) {
      PutAt(tiles, boxes_start, boxes.BranchOf(leaf), PackBox(node.box));
    }
  }
  return tiles;
}

// The blocks of cpu_codes.cl.
std::vector<std::byte> PackCodes(std::span<const Record> records, std::size_t lanes) {
  constexpr std::size_t kBits = 256;
  constexpr std::size_t kPrefix = 112;
  constexpr std::size_t kDigits = 9;
  constexpr std::size_t kPlanes = kDigits + kBits + 1 + kDigits;
  std::vector<std::byte> planes((records.size() + 8 * lanes - 1) / (8 * lanes) * kPlanes * lanes);
  for (std::size_t index = 0; index < records.size(); ++index) {
    std::byte* column = &planes[index / (8 * lanes) * kPlanes * lanes + index / 8 % lanes];
    const auto set = [&](std::size_t first_plane, std::uint64_t bits) {
      for (; bits != 0; bits &= bits - 1) {
        column[(first_plane + std::countr_zero(bits)) * lanes] |= std::byte{1} << index % 8;
      }
    };
    const auto words = std::bit_cast<std::array<std::uint64_t, 4>>(records[index].cells);
    std::size_t zeros = kBits;
    for (std::size_t word = 0; word < words.size(); ++word) {
      set(kDigits + 64 * word, words[word]);
      zeros -= std::popcount(words[word]);
    }
    set(0, kPrefix - std::popcount(words[0]) - std::popcount(words[1] << (128 - kPrefix)));
    set(kPlanes - kDigits, zeros);
  }
  return planes;
}

// Numbers the groups from 1, those of several entries first, since only they gain by having a tag.
std::vector<std::uint32_t> NumberGroups(const std::vector<std::uint32_t>& groups) {
  std::vector<std::uint32_t> numbers(groups.size());
  std::uint32_t count = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (groups[index] != index && numbers[groups[index]] == 0) numbers[groups[index]] = ++count;
  }
  for (std::size_t index = 0; index < groups.size(); ++index) {
    numbers[index] = numbers[groups[index]] != 0 ? numbers[groups[index]] : ++count;
  }
  return numbers;
}

cpu_layout::BoxTags TagsAmong(std::span<const std::uint32_t> indexes, const std::vector<std::uint32_t>& numbers) {
  cpu_layout::BoxTags box{};
  for (const std::uint32_t index : indexes) {
    if (std::ranges::find(box.tags, numbers[index]) != box.tags.end()) continue;
    if (box.count == box.tags.size() || numbers[index] >= cpu_layout::kLargeTag) return {};
    box.tags[box.count++] = numbers[index];
  }
  return box;
}

}  // namespace

std::vector<std::byte> PackTiles(const Segment& segment, CellScorer scorer, std::uint32_t lanes) {
  if (scorer == CellScorer::kCodes) return PackCodes(segment.records, lanes);
  if (scorer == CellScorer::kShuffle) return PackTree<1>(segment);
  return lanes == 32 ? PackTree<2>(segment) : PackTree<4>(segment);
}

std::vector<std::byte> PackGroups(const Segment& segment, const std::vector<std::uint32_t>& groups) {
  const std::vector<std::uint32_t> numbers = NumberGroups(groups);
  const BoxList boxes(segment);
  const std::size_t tags_start = boxes.Leaves() * kColumns * sizeof(std::uint32_t);
  const std::size_t boxes_start = tags_start + boxes.Leaves() * kColumns * sizeof(std::uint16_t);
  std::vector<std::byte> packed(boxes_start + boxes.size() * sizeof(cpu_layout::BoxTags));
  for (std::size_t place = 0; place < numbers.size(); ++place) {
    PutAt(packed, 0, place, numbers[place]);
    const std::uint32_t number = numbers[segment.tree.order[place]];
    PutAt(packed, tags_start, place, static_cast<std::uint16_t>(std::min(number, cpu_layout::kLargeTag)));
  }
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    PutAt(packed, boxes_start, box, TagsAmong(boxes.Indexes(box), numbers));
  }
  return packed;
}

}  // namespace glyphd
