#include "engine/cpu/tiles.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "engine/cpu/layout.h"

namespace glyphd {
namespace {

using cpu_layout::kColumns;
static_assert(kLeafEntries == kColumns && kBranchEntries == kColumns * kColumns);

// The boxes of a segment: those of its leaves, then those of its branches.
class BoxList {
 public:
  explicit BoxList(const Segment& segment)
      : order_(segment.order), leaves_((segment.Size() + kColumns - 1) / kColumns) {}

  [[nodiscard]] std::size_t Leaves() const { return leaves_; }
  [[nodiscard]] std::size_t size() const { return leaves_ + (leaves_ + kColumns - 1) / kColumns; }
  [[nodiscard]] std::size_t BranchOf(std::size_t leaf) const { return leaves_ + leaf / kColumns; }

  [[nodiscard]] std::span<const std::uint32_t> Indexes(std::size_t box) const {
    const std::size_t width = box < leaves_ ? kLeafEntries : kBranchEntries;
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
void PutAt(AlignedBytes& bytes, std::size_t start, std::size_t position, const T& value) {
  std::memcpy(&bytes[start + position * sizeof(T)], &value, sizeof(T));
}

// Cells that follow one another are summed in one byte, so they lie far apart, lest one stroke saturate it.
cpu_layout::Order ScatteredCells() {
  cpu_layout::Order order;
  for (std::size_t place = 0; place < kCells; ++place) order[place] = place * 19 % kCells;
  return order;
}

cpu_layout::Order LivelyCellsFirst(std::span<const Box> leaves) {
  std::array<std::uint32_t, kCells> keys;  // By the sum of squared ranges, and no two equal
  std::iota(keys.begin(), keys.end(), 0);
  for (const Box& leaf : leaves) {
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      const std::uint32_t range = leaf.high_levels[cell] - leaf.low_levels[cell];
      keys[cell] += kCells * range * range;
    }
  }
  std::array<std::uint32_t, kCells> sorted = keys;
  std::ranges::sort(sorted);
  cpu_layout::Order order = ScatteredCells();
  std::ranges::stable_partition(order, [&](std::size_t cell) { return keys[cell] >= sorted[kCells / 2]; });
  return order;
}

// Of up to 32 boxes.
cpu_layout::Boxes PackBoxes(std::span<const Box> boxes, const cpu_layout::Order& order) {
  cpu_layout::Boxes packed{.order = order};
  for (std::size_t column = 0; const Box& box : boxes) {
    for (std::size_t place = 0; place < kCells; ++place) {
      const std::uint8_t low = box.low_levels[order[place]];
      const std::uint8_t high = box.high_levels[order[place]];
      packed.ends[place][column / 16 * 32 + column % 16] = low;
      packed.ends[place][column / 16 * 32 + column % 16 + 16] = high;
      packed.floors[place][column] = (low * kLevels + high) * sizeof(cpu_layout::Rows);
    }
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      packed.low[metric][column] = box.low_metrics[metric];
      packed.high[metric][column] = box.high_metrics[metric];
    }
    packed.first_indexes[column] = box.first_index;
    packed.classes[column++] = box.classes;
  }
  return packed;
}

// `kStep` of a record's bytes stand together: 1 for cpu_shuffle.cl, and 4 for cpu_dot.cl.
template <std::size_t kStep>
cpu_layout::Leaf PackLeaf(std::span<const Record> records, std::span<const std::uint32_t> indexes,
                          const cpu_layout::Order& order) {
  cpu_layout::Leaf leaf{};
  for (std::size_t column = 0; column < kColumns; ++column) {
    const std::uint32_t index = indexes[column < indexes.size() ? column : 0];
    const Record record = records[index];
    const std::size_t place = kStep == 1 ? column / 16 * 16 + column % 8 * 2 + column / 8 % 2
                                         : column / 4 % 2 * 16 + column / 8 * 4 + column % 4;
    const std::array<std::uint8_t, kCells> levels = Box::Of(record, index).low_levels;
    for (std::size_t part = 0; part < 2; ++part) {
      std::uint16_t norm = 0;
      for (std::size_t byte = 0; byte < 16; ++byte) {
        const unsigned high = levels[order[32 * part + byte]];
        const unsigned low = levels[order[32 * part + 16 + byte]];
        leaf.cells[part][(byte / kStep * kColumns + place) * kStep + byte % kStep] = high << 4U | low;
        norm += high * (high - 30) + low * (low - 30);
      }
      leaf.norms[part][column] = norm;
    }
    for (std::size_t metric = 0; metric < kMetrics; ++metric) leaf.metrics[metric][column] = record.metrics[metric];
    leaf.known[column] = record.known;
    leaf.classes[column] = column < indexes.size() ? record.classes : 0;
    leaf.indexes[column] = index;
  }
  return leaf;
}

// Adds the fewest windows of `width` values that hold the leaf's metrics.
void AddWindows(cpu_layout::Leaf& leaf, unsigned width, std::vector<cpu_layout::Window>& windows) {
  leaf.first_window = windows.size();
  for (std::uint8_t metric = 0; metric < kMetrics; ++metric) {
    for (std::uint16_t covered = 0;;) {
      std::uint16_t lowest = 256;
      for (std::size_t column = 0; column < kColumns; ++column) {
        const std::uint16_t value = leaf.metrics[metric][column];
        lowest =
            std::min<std::uint16_t>(lowest, value >= covered && (leaf.known[column] >> metric & 1U) != 0 ? value : 256);
      }
      if (lowest == 256) break;
      windows.push_back({metric, static_cast<std::uint8_t>(lowest)});
      covered = lowest + width;
    }
    leaf.windows_up_to[metric + 1] = windows.size() - leaf.first_window;
  }
}

// In the order of BoxList.
std::vector<Box> BoxesOf(std::span<const Record> records, const BoxList& list) {
  std::vector<Box> boxes(list.size());
  for (std::size_t leaf = 0; leaf < list.Leaves(); ++leaf) {
    const auto indexes = list.Indexes(leaf);
    for (const std::uint32_t index : indexes) __builtin_prefetch(&records[index].cells[16]);
    Box& box = boxes[leaf] = Box::Of(records[indexes[0]], indexes[0]);
    for (const std::uint32_t index : indexes) box.Include(Box::Of(records[index], index));
    if (leaf % kColumns == 0) boxes[list.BranchOf(leaf)] = box;
    boxes[list.BranchOf(leaf)].Include(box);
  }
  return boxes;
}

std::span<const Box> RunOf(std::span<const Box> boxes, std::size_t run) {
  return boxes.subspan(run * kColumns, std::min<std::size_t>(kColumns, boxes.size() - run * kColumns));
}

template <std::size_t kStep>
AlignedBytes PackTree(const Segment& segment, std::uint32_t lanes) {
  const BoxList list(segment);
  const std::vector<Box> boxes = BoxesOf(segment.records, list);
  const auto leaves = std::span(boxes).first(list.Leaves());
  const auto branches = std::span(boxes).subspan(list.Leaves());
  const std::size_t runs = (branches.size() + kColumns - 1) / kColumns;
  const std::size_t boxes_start = leaves.size() * sizeof(cpu_layout::Leaf);
  const std::size_t windows_start = boxes_start + (branches.size() + 2 * runs) * sizeof(cpu_layout::Boxes);
  AlignedBytes tiles;
  // Room for the most windows that there can be, so that adding them copies nothing. What is not used is never touched.
  tiles.reserve(windows_start + leaves.size() * kMetrics * kColumns * sizeof(cpu_layout::Window));
  tiles.resize(windows_start);
  std::vector<cpu_layout::Window> windows;
  std::vector<Box> centres;
  for (std::size_t branch = 0; branch < branches.size(); ++branch) {
    const auto own = RunOf(leaves, branch);
    const cpu_layout::Order order = LivelyCellsFirst(own);
    Centre centre;
    for (std::size_t leaf = branch * kColumns; leaf < branch * kColumns + own.size(); ++leaf) {
      const auto indexes = list.Indexes(leaf);
      for (const std::uint32_t index : indexes) __builtin_prefetch(&segment.records[index].cells[16]);
      for (const std::uint32_t index : indexes) centre.Add(segment.records[index]);
      cpu_layout::Leaf packed = PackLeaf<kStep>(segment.records, indexes, order);
      AddWindows(packed, lanes == 64 ? 32 : 8, windows);
      PutAt(tiles, 0, leaf, packed);
    }
    PutAt(tiles, boxes_start, branch, PackBoxes(own, order));
    centres.push_back(centre.AsBox());
  }
  for (std::size_t run = 0; run < runs; ++run) {
    PutAt(tiles, boxes_start, branches.size() + run, PackBoxes(RunOf(branches, run), ScatteredCells()));
    PutAt(tiles, boxes_start, branches.size() + runs + run, PackBoxes(RunOf(centres, run), ScatteredCells()));
  }
  const auto window_bytes = std::as_bytes(std::span(windows));
  tiles.insert(tiles.end(), window_bytes.begin(), window_bytes.end());
  return tiles;
}

// The blocks of cpu_codes.cl.
AlignedBytes PackCodes(std::span<const Record> records, std::size_t lanes) {
  constexpr std::size_t kBits = 256;
  constexpr std::size_t kPrefix = 112;
  constexpr std::size_t kDigits = 9;
  constexpr std::size_t kPlanes = kDigits + kBits + 1 + kDigits;
  AlignedBytes planes((records.size() + 8 * lanes - 1) / (8 * lanes) * kPlanes * lanes);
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

AlignedBytes PackTiles(const Segment& segment, CellScorer scorer, std::uint32_t lanes) {
  if (scorer == CellScorer::kCodes) return PackCodes(segment.records, lanes);
  return scorer == CellScorer::kShuffle ? PackTree<1>(segment, lanes) : PackTree<4>(segment, lanes);
}

AlignedBytes PackGroups(const Segment& segment, const std::vector<std::uint32_t>& groups) {
  const std::vector<std::uint32_t> numbers = NumberGroups(groups);
  const BoxList boxes(segment);
  const std::size_t tags_start = boxes.Leaves() * kColumns * sizeof(std::uint32_t);
  const std::size_t boxes_start = tags_start + boxes.Leaves() * kColumns * sizeof(std::uint16_t);
  AlignedBytes packed(boxes_start + boxes.size() * sizeof(cpu_layout::BoxTags));
  for (std::size_t place = 0; place < numbers.size(); ++place) {
    PutAt(packed, 0, place, numbers[place]);
    const std::uint32_t number = numbers[segment.order[place]];
    PutAt(packed, tags_start, place, static_cast<std::uint16_t>(std::min(number, cpu_layout::kLargeTag)));
  }
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    PutAt(packed, boxes_start, box, TagsAmong(boxes.Indexes(box), numbers));
  }
  return packed;
}

}  // namespace glyphd
