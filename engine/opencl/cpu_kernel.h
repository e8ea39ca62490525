// The host's side of the processors' kernel.
#pragma once

#include <memory>
#include <string>

#include "engine/opencl/cpu_tiles.h"
#include "engine/opencl/kernel.h"

namespace glyphd {

struct CpuProgram {
  std::string source;
  CellScorer scorer;
  std::uint32_t lanes;  // The bytes in a vector: 32 or 64
  bool native;          // Whether the processor has the instructions that the variant is named for
  bool vnni;            // Whether to use vpdpbusd
  bool compress;        // Whether it has vpcompressw as well
};

// Builds the kernel. `tuning` holds every tunable of its variant.
std::unique_ptr<Kernel> MakeCpuKernel(const Device& device, const CpuProgram& program, const Tuning& tuning,
                                      const OpenClOptions& options);

}  // namespace glyphd
