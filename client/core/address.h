// Where a daemon listens.
#pragma once

#include <cstdint>
#include <string>

namespace glyphd::client {

struct Address {
  // HOST:PORT or [IPv6]:PORT; anything with a slash, or without a colon, is a path. Throws Error (kInvalid).
  static Address Parse(const std::string& text);

  std::string host;  // Empty for a Unix socket
  std::uint16_t port = 0;
  std::string path;
};

}  // namespace glyphd::client
