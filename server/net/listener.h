// Listening sockets.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace glyphd {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.Release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int Get() const { return number_; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// Both give a socket that does not block, or throw Error naming the address and the cause.
Descriptor ListenOnTcp(const std::string& address, std::uint16_t port);
// Replaces a socket file that a dead process has left.
Descriptor ListenOnUnix(const std::string& path);

struct Accepted {
  Descriptor socket;  // -1, with errno set, where there was none to accept
  std::string address;
};

Accepted AcceptFrom(int listener);

// "127.0.0.1:7878" or "[::1]:7878".
std::string HostAndPort(const std::string& address, std::uint16_t port);

}  // namespace glyphd
