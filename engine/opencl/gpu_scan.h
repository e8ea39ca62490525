// The host's side of kernels/gpu_scan.cl.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "engine/opencl/device.h"

namespace glyphd {

struct GpuKernel {
  std::string name;
  std::string source;
  std::string options;
  std::uint32_t items_per_request;      // As its filter defines them
  std::uint32_t vectors_per_candidate;  // Likewise
};

// Builds the kernel, which finds each request's few best matches among all of a segment. Other questions go to `walk`.
// `tuning` holds every tunable of its variant.
std::unique_ptr<Backend> MakeGpuScan(const Device& device, const GpuKernel& kernel, const Tuning& tuning,
                                     const OpenClOptions& options, std::unique_ptr<Backend> walk);

}  // namespace glyphd
