// The values of a .npy array of any plain numeric type.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "proto/npy.h"

namespace glyphd {

// True for booleans, integers, float32 and float64, in either byte order.
bool HoldsNumbers(const NpyHeader& header);

// `bytes` are rows of an array that HoldsNumbers.
std::vector<double> ToNumbers(const NpyHeader& header, std::span<const std::uint8_t> bytes);

}  // namespace glyphd
