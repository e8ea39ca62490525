#include "server/dispatch/hub.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "server/dispatch/dispatcher.h"

namespace glyphd {

Hub::Hub(Context context, Threads threads) : context_(std::move(context)), threads_(std::move(threads)) {
  context_.sessions = [this] {
    std::vector<const Session*> sessions;
    for (const auto& [id, dispatcher] : dispatchers_) {
      if (dispatcher->Complaint().empty()) sessions.push_back(&dispatcher->GetSession());
    }
    return sessions;
  };
  context_.kill = [this](std::uint64_t id, const Error& reason) {
    dispatchers_.at(id)->Kill(reason);
    Post(id, [](Dispatcher*) {});
  };
}

std::uint64_t Hub::Join(Dispatcher& dispatcher) {
  dispatchers_[next_id_] = &dispatcher;
  context_.telemetry.RecordConnectionOpened(next_id_, dispatcher.GetSession().address);
  return next_id_++;
}

void Hub::Leave(std::uint64_t id) {
  context_.telemetry.RecordConnectionClosed(id);
  dispatchers_.erase(id);
  waiting_for_questions_.erase(id);
  waiting_for_changes_.erase(id);
}

std::function<void()> Hub::Callback(std::uint64_t id, Task task) {
  return [this, id, task = std::move(task)] { Post(id, task); };
}

void Hub::Post(std::uint64_t id, const Task& task) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      const Lock lock(mutex_);
      if (!woken_) threads_.wake();
      woken_ = true;
      tasks_.emplace_back(id, task);
      return;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): whatever took the memory is failing too
    }
  }
}

void Hub::Deliver() {
  constexpr std::size_t kBytesPerDelivery = 1024 * 1024;
  std::size_t left = 0;
  {
    const Lock lock(mutex_);
    woken_ = false;
    left = tasks_.size();
  }
  for (std::size_t written = 0; left > 0 && written < kBytesPerDelivery; --left) {
    std::pair<std::uint64_t, Task> next;
    {
      const Lock lock(mutex_);
      to_wake_.insert(tasks_.front().first);
      next = std::move(tasks_.front());
      tasks_.pop_front();
    }
    written += RunTask(next.first, next.second);
  }
  if (!ChangesFull()) to_wake_.merge(std::exchange(waiting_for_changes_, {}));
  for (; !to_wake_.empty(); to_wake_.erase(to_wake_.begin())) {
    if (const auto found = dispatchers_.find(*to_wake_.begin()); found != dispatchers_.end()) found->second->Wake();
  }
  if (left > 0) threads_.wake();
}

std::size_t Hub::RunTask(std::uint64_t id, const Task& task) {
  const auto found = dispatchers_.find(id);
  if (found == dispatchers_.end()) {
    task(nullptr);
    return 0;
  }
  Dispatcher& dispatcher = *found->second;
  const ReplyQueue& replies = dispatcher.GetSession().replies;
  const std::size_t before = replies.Unsent();
  try {
    task(&dispatcher);
  } catch (const std::bad_alloc&) {
    dispatcher.Drop("out of memory");
  }
  return std::max(replies.Unsent(), before) - before;
}

void Hub::WakeWhenRoomForQuestions(std::uint64_t id) {
  if (!waiting_for_questions_.insert(id).second) return;
  context_.engine.WhenRoom(Callback(id, [this, id](Dispatcher*) { waiting_for_questions_.erase(id); }));
}

void Hub::UnreadChanged(std::size_t before, std::size_t after) {
  unread_ = unread_ - before + after;
  while (after > before && unread_ > GetSettings().max_unread_total.bytes) {
    const auto [id, worst] =
        *std::ranges::max_element(dispatchers_, {}, [](auto& each) { return each.second->Unread(); });
    worst->Drop(fmt::format("it has the most unread replies, and those of all connections pass max_unread_total ({})",
                            GetSettings().max_unread_total.bytes));
    Post(id, [](Dispatcher*) {});
  }
}

}  // namespace glyphd
