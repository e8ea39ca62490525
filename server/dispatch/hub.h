// What all connections share: the context of commands, the budgets, and the way back from other threads.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "engine/model/mutex.h"
#include "server/commands/handlers.h"

namespace glyphd {

class Dispatcher;

// For the network thread alone. It outlives the dispatchers, and all the work that they start.
class Hub {
 public:
  using Task = std::function<void(Dispatcher*)>;  // Given null if the connection has ended

  struct Threads {
    std::function<void()> wake;  // Called from any thread: has Deliver called on the network thread
    std::function<void(std::function<void()>)> write;  // Runs slow writing of replies on another thread
  };

  Hub(Context context, Threads threads);

  [[nodiscard]] Context& GetContext() { return context_; }
  [[nodiscard]] const Settings& GetSettings() const { return *context_.settings; }

  // Returns the connection's id.
  std::uint64_t Join(Dispatcher& dispatcher);
  void Leave(std::uint64_t id);

  // A function that any thread may call, once, to have `task` run on the network thread and the connection woken.
  // That call cannot fail: without memory, it waits for some.
  std::function<void()> Callback(std::uint64_t id, Task task);
  void WriteElsewhere(std::function<void()> write) const { threads_.write(std::move(write)); }
  // Runs the tasks that wait, then wakes each connection that had one. After about a megabyte of replies it leaves the
  // rest for another call, so that those are sent, and other connections served, before more are written.
  void Deliver();

  // Changes that have started and not yet finished count against max_queued_bytes.
  void ChangeStarted(std::size_t bytes) { change_bytes_ += bytes; }
  void ChangeFinished(std::size_t bytes) { change_bytes_ -= bytes; }
  [[nodiscard]] bool ChangesPending() const { return change_bytes_ > 0; }
  [[nodiscard]] bool ChangesFull() const { return change_bytes_ >= GetSettings().max_queued_bytes.bytes; }
  // Each wakes the connection once.
  void WakeWhenRoomForChanges(std::uint64_t id) { waiting_for_changes_.insert(id); }
  void WakeWhenRoomForQuestions(std::uint64_t id);

  // Drops the connections with the most unread replies while the total is past max_unread_total.
  void UnreadChanged(std::size_t before, std::size_t after);

 private:
  void Post(std::uint64_t id, const Task& task);
  // Returns the bytes of replies that it led to.
  std::size_t RunTask(std::uint64_t id, const Task& task);

  Context context_;
  const Threads threads_;
  std::uint64_t next_id_ = 1;
  std::map<std::uint64_t, Dispatcher*> dispatchers_;
  std::set<std::uint64_t> waiting_for_questions_;
  std::set<std::uint64_t> waiting_for_changes_;
  std::set<std::uint64_t> to_wake_;
  std::size_t change_bytes_ = 0;
  std::size_t unread_ = 0;

  Mutex mutex_;
  std::deque<std::pair<std::uint64_t, Task>> tasks_ GUARDED_BY(mutex_);
  bool woken_ GUARDED_BY(mutex_) = false;
};

}  // namespace glyphd
