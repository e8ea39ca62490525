#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace glyphd::reader {

// The value that `share` of them lie below, for a share from 0 up to 1. Zero if there are none.
template <class Number>
Number Quantile(std::vector<Number> values, double share) {
  if (values.empty()) return {};
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace glyphd::reader
