// The kernel variants that are made for GPUs.
#pragma once

#include <vector>

#include "engine/opencl/variants.h"

namespace glyphd {

// Fastest first. On other devices the portable ones run only on request, which is how they are tested.
std::vector<KernelVariant> GpuVariants();

}  // namespace glyphd
