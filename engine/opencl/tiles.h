// A segment in the form that the walk's kernels read.
#pragma once

#include <cstdint>

#include "engine/library/segment.h"
#include "engine/opencl/device.h"

namespace glyphd {

struct TileShape {
  enum class Cells { kRows, kSteps };  // As in layout.cl, or as in tile_dot.cl

  std::uint32_t lanes;  // 32 or 64
  Cells cells;
  bool bit_planes = false;  // For scan_bits.cl
};

struct Tiles {
  cl::Buffer nodes;
  cl::Buffer leaves;
  cl::Buffer planes;
  cl::Buffer records;
  cl::Buffer ids;
  std::uint32_t leaf_count;
  std::uint32_t root;
  std::uint32_t depth;  // The most nodes on a way from the root to a leaf
};

Tiles PackTiles(const Device& device, const Segment& segment, const TileShape& shape);

}  // namespace glyphd
