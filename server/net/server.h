// Serves commands on TCP and Unix sockets, from one thread of its own.
#pragma once

#include <chrono>
#include <memory>

#include "server/net/transport.h"
#include "server/observe/telemetry.h"
#include "server/session/services.h"
#include "server/settings/settings.h"

namespace glyphd {

// For the thread that made it. It must outlive the services, whose threads hand their outcomes to it.
class Server {
 public:
  // Listens, so that clients can connect and wait. Throws Error where an address or the certificate cannot be used.
  explicit Server(const Settings& settings);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Both are used until Stop returns.
  void Start(Services& services, Telemetry& telemetry);
  void Apply(const Settings& settings, TlsContext tls);
  // Refuses new work and answers what was accepted. Questions still unanswered at `deadline` get SHUTDOWN.
  // Returns false where the deadline cut something short: the services may then still be at work for it.
  bool Stop(std::chrono::steady_clock::time_point deadline);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace glyphd
