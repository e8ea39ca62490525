#include "server/net/transport.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "glyphd/error.h"

namespace glyphd {
namespace {

std::string TakeTlsReason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::strerror(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "no reason given" : reason;
}

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

TlsContext LoadTlsContext(const std::string& certificate_file, const std::string& key_file) {
  if (certificate_file.empty()) return nullptr;
  const auto require = [](bool holds, std::string_view setting, const std::string& file) {
    if (!holds) throw Error(ErrorKind::kInvalid, fmt::format("cannot use {} {}: {}", setting, file, TakeTlsReason()));
  };
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  require(context != nullptr, "tls_cert", certificate_file);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context.get(),
                   SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  // Otherwise an encrypted key would make OpenSSL ask at the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  require(SSL_CTX_use_certificate_chain_file(context.get(), certificate_file.c_str()) == 1, "tls_cert",
          certificate_file);
  require(SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM) == 1, "tls_key", key_file);
  require(SSL_CTX_check_private_key(context.get()) == 1, "tls_key", key_file);
  return context;
}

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

std::size_t Transport::Write(std::span<const std::string_view> pieces) {
  if (!tls_) {
    std::array<iovec, kMostPieces> vectors;
    for (std::size_t index = 0; index < pieces.size(); ++index) {
      vectors[index] = {const_cast<char*>(pieces[index].data()), pieces[index].size()};
    }
    const msghdr message{.msg_iov = vectors.data(), .msg_iovlen = pieces.size()};
    const ssize_t sent = sendmsg(socket_, &message, MSG_NOSIGNAL);
    if (sent < 0 && !WouldBlock()) state_ = State::kBroken;
    return sent < 0 ? 0 : sent;
  }
  std::size_t total = 0;
  for (std::string_view piece : pieces) {
    for (std::size_t sent = 0; !piece.empty(); piece.remove_prefix(sent), total += sent) {
      if (SSL_write_ex(tls_.get(), piece.data(), piece.size(), &sent) != 1) {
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
