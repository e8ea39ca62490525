// One attempt at a connection, and the connection if it succeeds: TCP, TLS over TCP, or a Unix socket.
// Everything runs on one executor. Only connection.cpp includes this, since Asio is slow to compile.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include "client/core/address.h"
#include "glyphd/error.h"

namespace glyphd::client {

namespace asio = boost::asio;

class Link {
 public:
  explicit Link(const asio::any_io_executor& executor) : socket_(executor) {}

  // Throws system_error where another attempt may succeed, and Error where it cannot. `tls` may be null.
  asio::awaitable<void> Open(const Address& address, asio::ssl::context* tls) {
    if (address.host.empty()) {
      const asio::local::stream_protocol::endpoint endpoint(address.path);
      co_await socket_.async_connect(endpoint, asio::use_awaitable);
      co_return;
    }
    asio::ip::tcp::resolver resolver(socket_.get_executor());
    const std::string port = std::to_string(address.port);
    const auto found = co_await resolver.async_resolve(address.host, port, asio::use_awaitable);
    if (closed_) throw boost::system::system_error(asio::error::operation_aborted);
    std::vector<Socket::endpoint_type> endpoints;
    for (const auto& entry : found) endpoints.emplace_back(entry.endpoint());
    co_await asio::async_connect(socket_, endpoints, asio::use_awaitable);
    socket_.set_option(asio::ip::tcp::no_delay(true));
    if (tls != nullptr) co_await Secure(address.host, *tls);
  }

  // The bytes last until the next call.
  asio::awaitable<std::string_view> Read() {
    std::size_t size = 0;
    if (secure_) {
      size = co_await secure_->async_read_some(asio::buffer(incoming_), asio::use_awaitable);
    } else {
      size = co_await socket_.async_read_some(asio::buffer(incoming_), asio::use_awaitable);
    }
    co_return std::string_view(incoming_.data(), size);
  }

  asio::awaitable<void> Write(std::string_view bytes) {
    if (secure_) {
      co_await asio::async_write(*secure_, asio::buffer(bytes), asio::use_awaitable);
    } else {
      co_await asio::async_write(socket_, asio::buffer(bytes), asio::use_awaitable);
    }
  }

  // Makes what is under way throw.
  void Close() {
    closed_ = true;
    boost::system::error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  [[nodiscard]] bool Closed() const { return closed_; }

 private:
  using Socket = asio::generic::stream_protocol::socket;

  asio::awaitable<void> Secure(const std::string& host, asio::ssl::context& tls) {
    SSL* session = secure_.emplace(socket_, tls).native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
      SSL_set1_host(session, host.c_str());
      SSL_set_tlsext_host_name(session, host.c_str());
    }
    try {
      co_await secure_->async_handshake(asio::ssl::stream_base::client, asio::use_awaitable);
    } catch (const boost::system::system_error& failure) {
      if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
        throw Error(ErrorKind::kConnection,
                    std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict));
      }
      if (failure.code().category() != asio::error::get_ssl_category()) throw;
      throw Error(ErrorKind::kConnection, "TLS failed, " + failure.code().message() + ": is it switched on there?");
    }
  }

  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> secure_;
  std::array<char, 128 * 1024> incoming_;
  bool closed_ = false;
};

}  // namespace glyphd::client
