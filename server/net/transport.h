// Bytes to and from a socket that does not block, plain or through TLS.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "server/settings/tls.h"

struct ssl_st;  // NOLINT(readability-identifier-naming)

namespace glyphd {

class Transport {
 public:
  static constexpr std::size_t kMostBlocks = 256;

  enum class State {
    kOpen,
    kEnded,   // The client sends no more, but may still read
    kNotTls,  // The client spoke plainly where TLS is needed; what is written now goes out plainly
    kBroken,
  };

  // Borrows the socket. `tls` may be null.
  Transport(int socket, const TlsContext& tls);

  // Both return how many bytes the socket gave or took just now, which may be none.
  std::size_t Read(std::span<char> space);
  std::size_t Write(std::span<const std::string_view> blocks);
  // Reads and forgets. Read may not be called afterwards.
  std::size_t Discard();
  void EndOutput();

  [[nodiscard]] State GetState() const { return state_; }
  // Why TLS failed, if it did.
  [[nodiscard]] const std::string& Failure() const { return failure_; }
  [[nodiscard]] bool Handshaking() const;
  // Read has bytes to give although the socket may not be readable.
  [[nodiscard]] bool Buffered() const;
  // Read can go on only when the socket is writable.
  [[nodiscard]] bool ReadWaitsToWrite() const { return read_waits_to_write_; }

 private:
  struct FreeTls {
    void operator()(ssl_st* tls) const;
  };

  std::size_t Receive(std::span<char> space, int flags);
  int NoteTlsError();

  int socket_;
  std::unique_ptr<ssl_st, FreeTls> tls_;
  State state_ = State::kOpen;
  bool greeted_ = false;
  bool read_waits_to_write_ = false;
  std::string failure_;
};

}  // namespace glyphd
