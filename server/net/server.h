// Serves commands on TCP and Unix sockets, with a thread that accepts connections and deals them out to event loops.
#pragma once

#include <chrono>
#include <memory>

#include "server/commands/handlers.h"
#include "server/settings/tls.h"

namespace glyphd {

// For the thread that made it. It must outlive the engine, whose threads hand their outcomes to it.
class Server {
 public:
  // Listens, so that clients can connect and wait. Throws Error where an address cannot be used.
  Server(const Settings& settings, TlsContext tls);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  void Start(const Context& context);
  void Apply(std::shared_ptr<const Settings> settings, TlsContext tls);
  // Refuses new work and answers what was accepted. Questions still unanswered at `deadline` get SHUTDOWN.
  // Returns false where the deadline cut something short: the engine may then still be at work for it.
  bool Stop(std::chrono::steady_clock::time_point deadline);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace glyphd
