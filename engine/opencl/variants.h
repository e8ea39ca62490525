// The table of kernel variants.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/opencl/device.h"

namespace glyphd {

struct KernelVariant {
  enum class Fit {
    kNone,
    kOnRequest,  // Right but slow, as where its instructions are emulated: only when asked for by name
    kGood,
  };
  using Space = std::map<std::string, std::vector<std::uint32_t>>;

  std::string name;
  std::string source;
  std::function<Fit(const Device&, const Tables&)> fit;
  Space space;  // The values worth trying for each tunable, its default first
  // Builds a backend for every model that fits. The tuning holds every tunable. Its members may throw cl::Error.
  std::function<std::unique_ptr<Backend>(const Device&, const Tuning&, const OpenClOptions&)> make;

  // With the tuning in `options`, and defaults for the rest.
  [[nodiscard]] std::unique_ptr<Backend> Make(const Device& device, const OpenClOptions& options) const;
};

// Fastest first.
const std::vector<KernelVariant>& KernelVariants();
// Throws Error (kInvalid) for an unknown name.
const KernelVariant& KernelVariantNamed(const std::string& name);

}  // namespace glyphd
