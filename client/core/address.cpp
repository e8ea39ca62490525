#include "client/core/address.h"

#include <fmt/core.h>
#include <sys/un.h>

#include <charconv>

#include "glyphd/error.h"

namespace glyphd::client {

Address Address::Parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const bool url = text.find("://") != std::string::npos;
  if (!text.empty() && !url && (colon == std::string::npos || text.find('/') != std::string::npos)) {
    if (text.size() < sizeof(sockaddr_un::sun_path)) return {.path = text};
    throw Error(ErrorKind::kInvalid, fmt::format("the socket path {} is longer than the system's limit of {} bytes",
                                                 text, sizeof(sockaddr_un::sun_path) - 1));
  }

  Address address{.host = text.substr(0, colon)};
  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  const char* end = text.data() + text.size();
  if (url || address.host.empty() || std::from_chars(text.data() + colon + 1, end, address.port).ptr != end ||
      address.port == 0) {
    throw Error(ErrorKind::kInvalid, fmt::format("'{}' is neither HOST:PORT nor the path of a socket", text));
  }
  return address;
}

}  // namespace glyphd::client
