#include "server/net/listener.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

void SwitchOn(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.Get(), level, option, &on, sizeof(on));
}

Descriptor ListenAt(const sockaddr* address, socklen_t size, std::string_view name, std::string_view flag) {
  Descriptor listener(socket(address->sa_family, SOCK_STREAM | kSocketFlags, 0));
  if (listener.Get() >= 0) SwitchOn(listener, SOL_SOCKET, SO_REUSEADDR);
  if (listener.Get() < 0 || bind(listener.Get(), address, size) != 0 || listen(listener.Get(), SOMAXCONN) != 0) {
    const int cause = errno;
    const std::string advice = cause == EADDRINUSE ? fmt::format("; stop what uses it, or give another {}", flag) : "";
    throw Error(ErrorKind::kInvalid, fmt::format("cannot listen on {}: {}{}", name, std::strerror(cause), advice));
  }
  return listener;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string HostAndPort(const std::string& address, std::uint16_t port) {
  return address.find(':') == std::string::npos ? fmt::format("{}:{}", address, port)
                                                : fmt::format("[{}]:{}", address, port);
}

Descriptor ListenOnTcp(const std::string& address, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found); error != 0) {
    throw Error(ErrorKind::kInvalid, fmt::format("cannot listen on {}: {}", address, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  return ListenAt(found->ai_addr, found->ai_addrlen, HostAndPort(address, port), "--port");
}

Descriptor ListenOnUnix(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof(address.sun_path)) {
    throw Error(ErrorKind::kInvalid, fmt::format("cannot listen on {}: a socket's path has at most {} bytes", path,
                                                 sizeof(address.sun_path) - 1));
  }
  path.copy(address.sun_path, path.size());
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  if (std::error_code ignored; std::filesystem::is_socket(path, ignored)) {
    const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
    if (connect(probe.Get(), generic, sizeof(address)) != 0 && errno == ECONNREFUSED) unlink(path.c_str());
  }
  return ListenAt(generic, sizeof(address), path, "--unix");
}

Accepted AcceptFrom(int listener) {
  sockaddr_storage peer{};
  socklen_t size = sizeof(peer);
  Descriptor socket(accept4(listener, reinterpret_cast<sockaddr*>(&peer), &size, kSocketFlags));
  if (socket.Get() < 0) return {Descriptor(), ""};
  if (peer.ss_family == AF_UNIX) {
    ucred who{};
    size = sizeof(who);
    getsockopt(socket.Get(), SOL_SOCKET, SO_PEERCRED, &who, &size);
    return {std::move(socket), fmt::format("unix:uid={},pid={}", who.uid, who.pid)};
  }
  SwitchOn(socket, IPPROTO_TCP, TCP_NODELAY);
  SwitchOn(socket, SOL_SOCKET, SO_KEEPALIVE);
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(reinterpret_cast<sockaddr*>(&peer), size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  const in_port_t port = peer.ss_family == AF_INET ? reinterpret_cast<sockaddr_in*>(&peer)->sin_port
                                                   : reinterpret_cast<sockaddr_in6*>(&peer)->sin6_port;
  return {std::move(socket), HostAndPort(host.data(), ntohs(port))};
}

}  // namespace glyphd
