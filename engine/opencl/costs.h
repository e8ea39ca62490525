// A model in the form that the walk's kernels read.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/opencl/layout.h"

namespace glyphd {

layout::Costs PackCosts(const Tables& tables);

// w, where every cell costs w x its squared difference.
std::optional<std::uint16_t> SquareWeight(const Tables& tables);

// Whether the score is the number of differing bits in the cells, and nothing more.
bool IsHamming(const Tables& tables);

}  // namespace glyphd
