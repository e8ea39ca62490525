// Serves the dashboard, /metrics, /healthz and /readyz.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/access/peer.h"
#include "server/observe/observed.h"
#include "server/settings/tls.h"

namespace glyphd {

enum class Admission { kGranted, kNeedsPassword, kOtherUser, kLater };

struct HttpOptions {
  std::string bind = "127.0.0.1";
  std::uint16_t port = 7879;
  std::vector<std::string> hosts;  // Names that Host may give, besides IP addresses, localhost and this machine's name
  TlsContext tls;                  // Null for plain HTTP
  std::size_t max_connections = 64;
  std::chrono::milliseconds timeout{10000};  // For a handshake, a request or a reply
  // Whether the dashboard and the metrics open to this peer with this password, which is "" where the request has none.
  // Called on the server's thread.
  std::function<Admission(const Peer& peer, std::string_view password)> admit;
};

// Runs on a thread of its own, so that it answers however busy the rest of the daemon is.
class HttpServer {
 public:
  // Listens before it returns. Throws Error if the address is taken.
  HttpServer(HttpOptions options, Observed observed);
  // Closes every connection at once.
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  // For new connections.
  void SetCertificate(const TlsContext& tls);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace glyphd
