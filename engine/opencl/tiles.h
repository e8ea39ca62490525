// A segment in the form that the walk's kernels read.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/library/segment.h"
#include "engine/opencl/device.h"

namespace glyphd {

struct TileShape {
  std::uint32_t lanes;      // 32 or 64
  std::uint32_t step = 1;   // A record's bytes that stand together: 1 as in layout.cl, or 2 or 4 as in tile_dot.cl
  bool bit_planes = false;  // For scan_bits.cl
};

struct Tiles {
  using Entries = std::span<const std::uint32_t>;  // Indexes, in the segment's tree

  cl::Buffer nodes;
  cl::Buffer leaves;
  cl::Buffer planes;
  cl::Buffer records;
  cl::Buffer ids;
  std::vector<Entries> leaf_entries;
  std::vector<Entries> column_entries;  // Under each column of each node
  std::uint32_t root;
  std::uint32_t depth;  // The most nodes on a way from the root to a leaf
};

Tiles PackTiles(const Device& device, const Segment& segment, const TileShape& shape);

// The group of every column of the leaves, then of the nodes, then `groups` itself.
std::vector<std::uint32_t> PackGroups(const Tiles& tiles, const TileShape& shape,
                                      const std::vector<std::uint32_t>& groups);

}  // namespace glyphd
