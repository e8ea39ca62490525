// An event loop: one thread, and the connections that it serves. Each turn reads every socket that is ready, scores
// what they asked in as few batches as it can, and then writes the replies.
#pragma once

#include <atomic>
#include <list>
#include <set>
#include <thread>

#include "server/net/connection.h"
#include "server/net/listener.h"

namespace glyphd {

// Its public members are for other threads. It must outlive the engine, whose threads hand their outcomes to it.
class Loop {
 public:
  using Clock = std::chrono::steady_clock;

  // Throws Error where there are no descriptors for it.
  Loop(Context context, Hub::Peers& peers);
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  void Serve(Accepted accepted, TlsContext tls);
  [[nodiscard]] std::size_t Connections() const { return connections_; }
  void Apply(std::shared_ptr<const Settings> settings);
  // Refuses new work and answers what was accepted. Questions still unanswered at `deadline` get SHUTDOWN.
  void Drain(Clock::time_point deadline);
  // After Drain. Returns false where the deadline cut something short.
  bool Join();

 private:
  struct Link {
    Descriptor socket;
    std::optional<Connection> connection;
    std::list<Link>::iterator self;
    std::uint32_t watched = 0;  // The events that epoll reports
    std::uint32_t heard = 0;    // Those that it has reported since the last turn
    Clock::time_point alarm = Clock::time_point::max();
    bool due = false;
    bool failed = false;
  };

  void Run();
  void Wait();
  void Turn();
  void Welcome(Accepted accepted, const TlsContext& tls);
  void MakeDue(Link& link);
  static void Try(Link& link, const auto& step);
  void Await(Link& link, const Connection::Next& next);
  void Close(Link& link);

  Descriptor epoll_;
  Descriptor bell_;  // Other threads ring it for the hub
  Hub hub_;
  std::list<Link> links_;
  std::atomic<std::size_t> connections_ = 0;  // With those that are on their way here
  std::vector<Link*> due_;                    // In the next turn. This and the next have room for every link
  std::vector<Link*> turn_;
  std::set<std::pair<Clock::time_point, Link*>> alarms_;
  Clock::time_point deadline_ = Clock::time_point::max();
  bool cut_short_ = false;
  std::thread thread_;
};

}  // namespace glyphd
