#include "server/observe/http_server.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <array>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <list>
#include <optional>
#include <thread>

#include "engine/model/out_of_memory.h"
#include "server/observe/pages.h"

namespace glyphd {
namespace web {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Clock = std::chrono::steady_clock;
using Tcp = asio::ip::tcp;

constexpr std::size_t kMaxRequestBytes = 16384;
constexpr std::chrono::milliseconds kPause{100};
constexpr std::string_view kFixedHeaders =
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Content-Security-Policy: default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'\r\n";

struct Visitor {
  Tcp::socket socket;
  Clock::time_point waiting_since = Clock::now();
  std::optional<asio::ssl::stream<Tcp::socket&>> tls;

  void Close() {
    boost::system::error_code ignored;
    socket.close(ignored);  // NOLINT(bugprone-unused-return-value)
  }
};

static std::string Framed(const PageReply& reply, bool with_body, bool keep_alive) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(reply.status));
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}", reply.status,
                  reason, reply.type, reply.body.size(), keep_alive ? "keep-alive" : "close", kFixedHeaders);
  for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n";
  return with_body ? text + reply.body : text;
}

class Site {
 public:
  Site(HttpOptions options, Observed observed) : options_(std::move(options)), observed_(std::move(observed)) {
    SetCertificate(options_.tls);
    options_.hosts.push_back(asio::ip::host_name());
    try {
      acceptor_ = Tcp::acceptor(io_, *Tcp::resolver(io_).resolve(options_.bind, std::to_string(options_.port)).begin());
    } catch (const boost::system::system_error& error) {
      throw Error(ErrorKind::kInvalid, fmt::format("cannot listen for HTTP on {}:{}: {}; choose another --http-port",
                                                   options_.bind, options_.port, error.code().message()));
    }
    asio::co_spawn(io_, Accept(), asio::detached);
    asio::co_spawn(io_, EverySecond(), asio::detached);
    thread_ = std::thread([this] {
      while (ErrorOf([this] { io_.run(); })) spdlog::error("an HTTP connection was lost for want of memory");
    });
  }
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site() {
    io_.stop();
    thread_.join();
  }

  void SetCertificate(const TlsContext& tls) {
    if (!tls) return;
    SSL_CTX_up_ref(tls.get());  // Asio's context takes a reference for its own
    asio::post(io_, [this, context = std::make_shared<asio::ssl::context>(tls.get())] { tls_ = context; });
  }

 private:
  asio::awaitable<void> EverySecond() {
    asio::steady_timer timer(io_);
    for (;;) {
      timer.expires_after(std::chrono::seconds(1));
      co_await timer.async_wait(asio::use_awaitable);
      for (Visitor& visitor : visitors_) {
        if (Clock::now() - visitor.waiting_since > options_.timeout) visitor.Close();
      }
    }
  }

  asio::awaitable<void> Accept() {
    asio::steady_timer pause(io_);
    for (;;) {
      boost::system::error_code error;
      Tcp::socket socket = co_await acceptor_.async_accept(asio::redirect_error(asio::use_awaitable, error));
      if (error) {  // Out of descriptors, most likely
        pause.expires_after(kPause);
        co_await pause.async_wait(asio::use_awaitable);
        continue;
      }
      MakeRoom();
      const auto visitor = visitors_.emplace(visitors_.end(), std::move(socket));
      if (tls_) visitor->tls.emplace(visitor->socket, *tls_);
      asio::co_spawn(io_, Serve(*visitor), [this, visitor](const std::exception_ptr&) { visitors_.erase(visitor); });
    }
  }

  // The longest wait gives way, so that stalled connections cannot keep a health check out.
  void MakeRoom() {
    std::size_t open = 0;
    Visitor* oldest = nullptr;
    for (Visitor& visitor : visitors_) {
      if (!visitor.socket.is_open()) continue;
      ++open;
      if (oldest == nullptr || visitor.waiting_since < oldest->waiting_since) oldest = &visitor;
    }
    if (oldest != nullptr && open >= options_.max_connections) oldest->Close();
  }

  // Ends by throwing when the connection does.
  asio::awaitable<void> Serve(Visitor& visitor) {
    if (visitor.tls) co_await visitor.tls->async_handshake(asio::ssl::stream_base::server, asio::use_awaitable);
    const Peer peer = PeerOf(visitor.socket.native_handle());
    asio::steady_timer pause(io_);
    std::string received;
    std::array<char, 4096> chunk{};
    for (bool keep_alive = true; keep_alive;) {
      std::size_t end = 0;
      while ((end = received.find("\r\n\r\n")) == std::string::npos && received.size() <= kMaxRequestBytes) {
        std::size_t size = 0;
        if (visitor.tls) {
          size = co_await visitor.tls->async_read_some(asio::buffer(chunk), asio::use_awaitable);
        } else {
          size = co_await visitor.socket.async_read_some(asio::buffer(chunk), asio::use_awaitable);
        }
        received.append(chunk.data(), size);
      }
      const std::size_t length = end == std::string::npos ? received.size() : end + 4;
      std::string reply;
      while ((reply = Reply(std::string_view(received).substr(0, length), peer, keep_alive)).empty()) {
        pause.expires_after(kPause);
        co_await pause.async_wait(asio::use_awaitable);
        if (!visitor.socket.is_open()) co_return;
      }
      received.erase(0, length);
      visitor.waiting_since = Clock::now();
      if (visitor.tls) {
        co_await asio::async_write(*visitor.tls, asio::buffer(reply), asio::use_awaitable);
      } else {
        co_await asio::async_write(visitor.socket, asio::buffer(reply), asio::use_awaitable);
      }
    }
    if (visitor.tls) co_await visitor.tls->async_shutdown(asio::use_awaitable);
    // Closing with bytes unread would reset the connection, and could lose the reply.
    visitor.socket.shutdown(Tcp::socket::shutdown_send);
    for (;;) co_await visitor.socket.async_read_some(asio::buffer(chunk), asio::use_awaitable);
  }

  // Empty where the request has to wait.
  std::string Reply(std::string_view head, const Peer& peer, bool& keep_alive) {
    keep_alive = false;
    if (head.size() > kMaxRequestBytes) return Framed({431, "the request is larger than 16 KiB\n"}, true, false);
    http::request_parser<http::empty_body> parser;
    parser.header_limit(kMaxRequestBytes);
    boost::system::error_code error;
    parser.put(asio::buffer(head), error);
    if (error) return Framed({400, fmt::format("bad HTTP request: {}\n", error.message())}, true, false);
    const auto& request = parser.get();
    keep_alive = request.keep_alive() && parser.is_done();  // A body is never read
    std::optional<PageReply> reply;
    try {
      reply = AnswerPage(options_, observed_,
                         {request.method_string(), request.target(), request[http::field::host],
                          request[http::field::authorization], peer});
    } catch (const std::exception& failure) {
      spdlog::error("cannot answer an HTTP request: {}", failure.what());
      reply = PageReply{500, "the page failed; see the daemon's log\n"};
    }
    return reply ? Framed(*reply, request.method() != http::verb::head, keep_alive) : "";
  }

  HttpOptions options_;
  Observed observed_;
  std::shared_ptr<asio::ssl::context> tls_;
  asio::io_context io_{1};
  Tcp::acceptor acceptor_{io_};
  std::list<Visitor> visitors_;
  std::thread thread_;
};

}  // namespace web

class HttpServer::State : public web::Site {
  using Site::Site;
};

HttpServer::HttpServer(HttpOptions options, Observed observed)
    : state_(std::make_unique<State>(std::move(options), std::move(observed))) {}

HttpServer::~HttpServer() = default;

void HttpServer::SetCertificate(const TlsContext& tls) { state_->SetCertificate(tls); }

}  // namespace glyphd
