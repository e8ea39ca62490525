// What the OpenCL backend asks of a kernel, and how one is listed in the table of variants.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/opencl/device.h"

namespace glyphd {

// A variant that has been built, with its host's side. It serves every model that the variant fits. It is never given
// an empty scan, may leave results outside the margin for the backend to clear, and may throw cl::Error.
using Kernel = Scorer;

struct KernelVariant {
  enum class Fit {
    kNone,
    kOnRequest,  // Right but slow, as where its instructions are emulated: only when asked for by name
    kGood,
  };

  std::string name;
  std::string source;
  std::function<Fit(const Device&, const Tables&)> fit;
  TuningSpace space;
  // The tuning holds every tunable.
  std::function<std::unique_ptr<Kernel>(const Device&, const Tuning&, const OpenClOptions&)> make;
};

// The table of variants is these two lists in turn, each with its fastest first.
std::vector<KernelVariant> GpuVariants();
std::vector<KernelVariant> LaunchedCpuVariants();

template <typename... Arguments>
void SetArguments(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint position = 0;
  (kernel.setArg(position++, arguments), ...);
}

}  // namespace glyphd
