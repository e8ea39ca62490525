// A model in the form that the processors' kernel reads.
#pragma once

#include "engine/cpu/layout.h"

namespace glyphd {

cpu_layout::Costs PackCosts(const Tables& tables);

}  // namespace glyphd
