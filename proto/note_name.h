// What a note may be called.
#pragma once

#include <string_view>

#include "glyphd/error.h"
#include "proto/utf8.h"

namespace glyphd {

// Throws Error (kInvalid). ANNOTATE could not tell a note named IF from its option.
inline void CheckNoteName(std::string_view name) {
  const bool is_option = name.size() == 2 && (name[0] == 'I' || name[0] == 'i') && (name[1] == 'F' || name[1] == 'f');
  if (name.empty() || name.size() > 255 || is_option || !IsUtf8(name)) {
    throw Error(ErrorKind::kInvalid, "a note's name is UTF-8 of 1 to 255 bytes, and not the word IF");
  }
}

}  // namespace glyphd
