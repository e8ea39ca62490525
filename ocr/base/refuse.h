// How an input or an option is turned down.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "glyphd/error.h"

namespace glyphd {

// The options are wrong, whatever the inputs hold.
struct UsageError : Error {
  explicit UsageError(const std::string& message) : Error(ErrorKind::kInvalid, message) {}
};

// Whoever opened the input puts its name before the message.
template <typename... Arguments>
[[noreturn]] void RefuseInput(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorKind::kInvalid, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace glyphd
