#pragma once

#include <span>
#include <string>
#include <string_view>

#include "client/load/load.h"

namespace glyphd {

// An SVG picture of latency against throughput. There is at least one step, and `title` needs no escaping.
std::string PlotLatency(std::string_view title, std::span<const LoadStep> steps);

}  // namespace glyphd
