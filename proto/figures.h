// Numbers as people read them.
#pragma once

#include <fmt/format.h>

#include <string>

namespace glyphd {

// Such as "1,250,000".
inline std::string WithCommas(double number) {
  std::string text = fmt::format("{:.0f}", number);
  for (auto at = static_cast<std::ptrdiff_t>(text.size()) - 3; at > 0; at -= 3) text.insert(at, 1, ',');
  return text;
}

// Such as "41 us", "1.25 ms" or "3 s".
inline std::string AsDuration(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} s", seconds);
}

}  // namespace glyphd
