// Recognising, from their values, the tables that have faster ways than look-ups.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/model/model.h"

namespace glyphd {

bool HasMetrics(const Tables& tables);

// w, where every cell costs w x its squared difference.
std::optional<std::uint16_t> SquareWeight(const Tables& tables);

// Whether the score is the number of differing bits in the cells, and nothing more.
bool IsHamming(const Tables& tables);

}  // namespace glyphd
