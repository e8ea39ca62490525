// A library's name is also the name of a file, and part of a NATS subject.
#pragma once

#include <string_view>

#include "glyphd/error.h"

namespace glyphd {

inline bool IsLibraryName(std::string_view name) {
  constexpr std::string_view kAllowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.";
  return !name.empty() && name.size() <= 64 && name.front() != '.' &&
         name.find_first_not_of(kAllowed) == std::string_view::npos;
}

inline void CheckLibraryName(std::string_view name) {
  if (IsLibraryName(name)) return;
  throw Error(ErrorKind::kInvalid, "a library's name is 1 to 64 of A-Z a-z 0-9 _ - . and does not start with a dot");
}

}  // namespace glyphd
