#include "server/observe/access.h"

#include <arpa/inet.h>
#include <openssl/evp.h>
#include <strings.h>

#include <algorithm>

namespace glyphd {
namespace {

bool SameIgnoringCase(std::string_view one, std::string_view other) {
  return one.size() == other.size() && strncasecmp(one.data(), other.data(), one.size()) == 0;
}

bool IsIpAddress(int family, std::string_view text) {
  in6_addr address{};
  return inet_pton(family, std::string(text).c_str(), &address) == 1;
}

std::string FromBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // OpenSSL counts a byte for each "=" of the padding.
  bytes.resize(std::max<std::ptrdiff_t>(size - std::ranges::count(text, '='), 0));
  return bytes;
}

}  // namespace

bool IsOwnHost(std::string_view host_header, std::span<const std::string> names) {
  if (host_header.empty()) return true;
  if (host_header.starts_with('[')) return IsIpAddress(AF_INET6, host_header.substr(1, host_header.find(']') - 1));
  std::string_view host = host_header.substr(0, host_header.find(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return IsIpAddress(AF_INET, host) || SameIgnoringCase(host, "localhost") ||
         std::ranges::any_of(names, [&](const std::string& name) { return SameIgnoringCase(host, name); });
}

std::string PasswordIn(std::string_view authorization) {
  const std::size_t space = authorization.find(' ');
  if (space == std::string_view::npos) return {};
  const std::string_view scheme = authorization.substr(0, space);
  const std::string_view credentials = authorization.substr(space + 1);
  if (SameIgnoringCase(scheme, "Bearer")) return std::string(credentials);
  if (!SameIgnoringCase(scheme, "Basic")) return {};
  const std::string pair = FromBase64(credentials);
  const std::size_t colon = pair.find(':');
  return colon == std::string::npos ? std::string() : pair.substr(colon + 1);
}

}  // namespace glyphd
