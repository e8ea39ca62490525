// A model in the form that the walk's kernels read.
#pragma once

#include "engine/opencl/layout.h"

namespace glyphd {

layout::Costs PackCosts(const Tables& tables);

}  // namespace glyphd
