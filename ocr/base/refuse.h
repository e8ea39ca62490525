// How the readers turn an input down.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "glyphd/error.h"

namespace glyphd::reader {

// The Reader puts the input's name before the message.
template <typename... Arguments>
[[noreturn]] void RefuseInput(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorKind::kInvalid, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace glyphd::reader

namespace glyphd {
using namespace reader;
}
