#include "server/observe/access.h"

#include <arpa/inet.h>

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>

#include "proto/base64.h"

namespace glyphd {
namespace {

bool IsIpAddress(int family, std::string_view text) {
  in6_addr address{};
  return inet_pton(family, std::string(text).c_str(), &address) == 1;
}

}  // namespace

bool IsOwnHost(std::string_view host_header, std::span<const std::string> names) {
  if (host_header.empty()) return true;
  if (host_header.starts_with('[')) return IsIpAddress(AF_INET6, host_header.substr(1, host_header.find(']') - 1));
  std::string_view host = host_header.substr(0, host_header.find(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return IsIpAddress(AF_INET, host) || boost::iequals(host, "localhost") ||
         std::ranges::any_of(names, [&](const std::string& name) { return boost::iequals(host, name); });
}

std::string PasswordIn(std::string_view authorization) {
  const std::size_t space = authorization.find(' ');
  if (space == std::string_view::npos) return {};
  const std::string_view scheme = authorization.substr(0, space);
  const std::string_view credentials = authorization.substr(space + 1);
  if (boost::iequals(scheme, "Bearer")) return std::string(credentials);
  if (!boost::iequals(scheme, "Basic")) return {};
  const std::string pair = FromBase64(std::string(credentials));
  const std::size_t colon = pair.find(':');
  return colon == std::string::npos ? std::string() : pair.substr(colon + 1);
}

}  // namespace glyphd
