// The host's side of kernels/walk.cl.
#pragma once

#include <memory>
#include <string>

#include "engine/opencl/kernel.h"
#include "engine/opencl/tiles.h"

namespace glyphd {

struct WalkKernel {
  std::string name;
  std::string source;
  TileShape shape;
  bool native;  // Whether the processor has the instructions that the tile scorer is named for
};

// Builds the kernel. `tuning` holds every tunable of its variant.
std::unique_ptr<Kernel> MakeWalk(const Device& device, const WalkKernel& kernel, const Tuning& tuning,
                                 const OpenClOptions& options);

}  // namespace glyphd
