// Moves bytes between a socket and its dispatcher, and says what to wait for next.
#pragma once

#include <chrono>
#include <optional>

#include "server/dispatch/dispatcher.h"
#include "server/net/transport.h"

namespace glyphd {

class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  // Its next turn is due at the first of these, or when the dispatcher is woken.
  struct Next {
    bool closed = false;
    bool at_once = false;
    bool readable = false;
    bool writable = false;
    Clock::time_point time = Clock::time_point::max();
  };

  Connection(int socket, const TlsContext& tls, Hub& hub, std::string address, std::function<void()> wake);

  // The two halves of a turn, each a bounded amount of work. `may_read` says that reading is worth a try.
  void TakeInput(bool may_read);
  Next GiveOutput();
  Dispatcher& GetDispatcher() { return dispatcher_; }

 private:
  bool SendOutput();
  void KeepTime(Next& next);
  void Linger(Next& next);
  Next End(std::string_view complaint);

  Transport transport_;
  Hub& hub_;
  Dispatcher dispatcher_;
  Session& session_ = dispatcher_.GetSession();
  Clock::time_point opened_ = Clock::now();
  std::optional<Clock::time_point> drain_began_;
  std::optional<Clock::time_point> last_reply_made_;
  std::optional<Clock::time_point> output_ended_;
  Clock::time_point quiet_since_;
  bool heard_ = false;
};

}  // namespace glyphd
