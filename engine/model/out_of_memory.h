// What std::bad_alloc becomes on its way to a client.
#pragma once

#include <new>
#include <optional>

#include "glyphd/error.h"

namespace glyphd {

// Made at the start, since copying an Error takes no memory but making one does.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline const Error kOutOfMemory(ErrorKind::kLimit,
                                "out of memory, so nothing was done: send less at once, or give glyphd more memory");

// Runs `work`, and gives the Error that it throws, if any. Running out of memory is one.
template <typename Work>
std::optional<Error> ErrorOf(Work work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return kOutOfMemory;
  }
}

}  // namespace glyphd
