// What the connections of one event loop share: the context of commands, their runs, and the way back from other
// threads. Through its peers it also sees the connections of the other loops, and keeps the budgets of all.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <unordered_map>

#include "engine/model/mutex.h"
#include "server/dispatch/run_queue.h"

namespace glyphd {

class Dispatcher;

// For its loop's thread alone, unless a member says otherwise. It outlives the dispatchers, and all the work that they
// start.
class Hub {
 public:
  using Clock = std::chrono::steady_clock;
  using Task = std::function<void(Dispatcher*)>;  // Given null if the connection has ended

  struct Peers {
    std::vector<Hub*> hubs;  // All are there before any has a connection
    std::atomic<std::uint64_t> next_id = 1;
    std::function<void(std::function<void()>)> write;  // Runs slow writing of replies on another thread
  };

  // `wake`, called from any thread, has Deliver called on the loop's.
  Hub(Context context, Peers& peers, std::function<void()> wake);

  [[nodiscard]] Context& GetContext() { return context_; }
  [[nodiscard]] const Settings& GetSettings() const { return *context_.settings; }
  [[nodiscard]] RunQueue& Runs() { return runs_; }
  // One reading of the clock serves all the commands of a turn.
  void BeginTurn(Clock::time_point now) { turn_began_ = now; }
  [[nodiscard]] Clock::time_point TurnBegan() const { return turn_began_; }

  // Gives the session its id.
  void Join(Dispatcher& dispatcher);
  void Leave(std::uint64_t id);
  // Shows the connection to all loops as it now is.
  void Publish(const Profile& profile, bool listed);

  // From any thread: has `task` run on the loop's. It cannot fail: without memory, it waits for some.
  void Post(const std::function<void()>& task);
  // A function that does that, once.
  std::function<void()> Callback(std::function<void()> task);
  // The same for a task of one connection's, which is then woken.
  std::function<void()> Callback(std::uint64_t id, Task task);
  void WriteElsewhere(std::function<void()> write) const { peers_.write(std::move(write)); }
  // Runs the tasks that wait. After a millisecond it leaves the rest for another call, so that their replies are sent,
  // and other connections served, before more are written.
  void Deliver();

  // Changes that have started and not yet finished count against max_queued_bytes.
  void ChangeStarted(std::size_t bytes) { change_bytes_ += bytes; }
  void ChangeFinished(std::size_t bytes) { change_bytes_ -= bytes; }
  [[nodiscard]] bool ChangesPending() const { return change_bytes_ > 0; }
  [[nodiscard]] bool ChangesFull() const;
  // Wakes the connection once.
  void WakeWhenRoomForQuestions(std::uint64_t id);

  // Drops the connections with the most unread replies while the total is past max_unread_total.
  void LimitUnread();

 private:
  struct Seat {
    Dispatcher* dispatcher;
    Profile profile;
    bool listed = true;
  };

  [[nodiscard]] Dispatcher* Find(std::uint64_t id);
  // From any thread: takes the connection, if it is this hub's, off the list at once, and has `task` end it.
  void End(std::uint64_t id, const std::function<void(Dispatcher&)>& task);

  Context context_;
  Peers& peers_;
  const std::function<void()> wake_;
  RunQueue runs_{*this};
  Clock::time_point turn_began_;
  std::set<std::uint64_t> waiting_for_questions_;
  std::atomic<std::size_t> change_bytes_ = 0;

  Mutex mutex_;
  std::unordered_map<std::uint64_t, Seat> seats_ GUARDED_BY(mutex_);
  std::atomic<std::size_t> unread_ = 0;  // Of all the seats; written under the lock
  std::deque<std::function<void()>> tasks_ GUARDED_BY(mutex_);
};

}  // namespace glyphd
