#include "server/net/transport.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace glyphd {
namespace {

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

void Transport::FreeTls::operator()(SSL* tls) const { SSL_free(tls); }

Transport::Transport(int socket, const TlsContext& tls) : socket_(socket) {
  if (!tls) return;
  tls_.reset(SSL_new(tls.get()));
  if (!tls_ || SSL_set_fd(tls_.get(), socket) != 1) throw std::bad_alloc();
  SSL_set_accept_state(tls_.get());
}

bool Transport::Handshaking() const { return tls_ && SSL_is_init_finished(tls_.get()) == 0; }

bool Transport::Buffered() const { return tls_ && SSL_pending(tls_.get()) > 0; }

std::size_t Transport::Receive(std::span<char> space, int flags) {
  const ssize_t got = recv(socket_, space.data(), space.size(), flags);
  if (got > 0) return got;
  if (got == 0 || !WouldBlock()) state_ = got == 0 ? State::kEnded : State::kBroken;
  return 0;
}

int Transport::NoteTlsError() {
  const int error = SSL_get_error(tls_.get(), 0);
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return error;
  state_ = error == SSL_ERROR_ZERO_RETURN ? State::kEnded : State::kBroken;
  if (error == SSL_ERROR_SSL) failure_ = "TLS failed: " + TakeTlsReason();
  ERR_clear_error();
  return error;
}

std::size_t Transport::Read(std::span<char> space) {
  if (!tls_) return Receive(space, 0);
  if (!greeted_) {
    if (Receive(space.first(1), MSG_PEEK) == 0) return 0;
    greeted_ = true;
    if (space[0] != SSL3_RT_HANDSHAKE) {
      tls_.reset();
      state_ = State::kNotTls;
      return 0;
    }
  }
  read_waits_to_write_ = false;
  std::size_t total = 0;
  for (std::size_t got = 0; total < space.size(); total += got) {
    if (SSL_read_ex(tls_.get(), space.data() + total, space.size() - total, &got) != 1) {
      read_waits_to_write_ = NoteTlsError() == SSL_ERROR_WANT_WRITE;
      break;
    }
  }
  return total;
}

std::size_t Transport::Write(std::span<const std::string_view> blocks) {
  if (!tls_) {
    std::array<iovec, kMostBlocks> vectors;
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      vectors[index] = {const_cast<char*>(blocks[index].data()), blocks[index].size()};
    }
    const msghdr message{.msg_iov = vectors.data(), .msg_iovlen = blocks.size()};
    const ssize_t sent = blocks.size() == 1
                             ? send(socket_, blocks[0].data(), blocks[0].size(), MSG_NOSIGNAL)  // Quicker
                             : sendmsg(socket_, &message, MSG_NOSIGNAL);
    if (sent < 0 && !WouldBlock()) state_ = State::kBroken;
    return sent < 0 ? 0 : sent;
  }
  std::size_t total = 0;
  for (std::string_view block : blocks) {
    for (std::size_t sent = 0; !block.empty(); block.remove_prefix(sent), total += sent) {
      if (SSL_write_ex(tls_.get(), block.data(), block.size(), &sent) != 1) {
        if (NoteTlsError() == SSL_ERROR_ZERO_RETURN) state_ = State::kBroken;
        return total;
      }
    }
  }
  return total;
}

std::size_t Transport::Discard() {
  std::array<char, 64 * 1024> waste;
  return Receive(waste, 0);
}

void Transport::EndOutput() {
  if (tls_ && !Handshaking() && SSL_shutdown(tls_.get()) < 0) ERR_clear_error();
  shutdown(socket_, SHUT_WR);
}

}  // namespace glyphd
