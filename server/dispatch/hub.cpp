#include "server/dispatch/hub.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "server/dispatch/dispatcher.h"

namespace glyphd {

Hub::Hub(Context context, Peers& peers, std::function<void()> wake)
    : context_(std::move(context)), peers_(peers), wake_(std::move(wake)) {
  peers.hubs.push_back(this);
  context_.profiles = [this] {
    std::vector<Profile> profiles;
    for (Hub* hub : peers_.hubs) {
      const Lock lock(hub->mutex_);
      for (const auto& [id, seat] : hub->seats_) {
        if (seat.listed) profiles.push_back(seat.profile);
      }
    }
    std::ranges::sort(profiles, {}, &Profile::id);
    return profiles;
  };
  context_.kill = [this](std::uint64_t id, const Error& reason) {
    for (Hub* hub : peers_.hubs) hub->End(id, [reason](Dispatcher& dispatcher) { dispatcher.Kill(reason); });
  };
}

void Hub::Join(Dispatcher& dispatcher) {
  Session& session = dispatcher.GetSession();
  session.id = peers_.next_id++;
  {
    const Lock lock(mutex_);
    seats_.emplace(session.id, Seat{&dispatcher, session});
  }
  context_.telemetry.RecordConnectionOpened(session.id, session.address);
}

void Hub::Leave(std::uint64_t id) {
  waiting_for_questions_.erase(id);
  {
    const Lock lock(mutex_);
    unread_ -= seats_.extract(id).mapped().profile.unread;
  }
  context_.telemetry.RecordConnectionClosed(id);
}

void Hub::Publish(const Profile& profile, bool listed) {
  const Lock lock(mutex_);
  Seat& seat = seats_.at(profile.id);
  const std::size_t before = seat.profile.unread;
  seat.profile = profile;
  seat.listed &= listed;
  if (profile.unread != before) unread_ += profile.unread - before;
}

Dispatcher* Hub::Find(std::uint64_t id) {
  const Lock lock(mutex_);
  const auto seat = seats_.find(id);
  return seat != seats_.end() ? seat->second.dispatcher : nullptr;
}

void Hub::End(std::uint64_t id, const std::function<void(Dispatcher&)>& task) {
  {
    const Lock lock(mutex_);
    const auto seat = seats_.find(id);
    if (seat == seats_.end()) return;
    seat->second.listed = false;
    unread_ -= std::exchange(seat->second.profile.unread, 0);
  }
  Callback(id, [task](Dispatcher* dispatcher) {
    if (dispatcher != nullptr) task(*dispatcher);
  })();
}

void Hub::Post(const std::function<void()>& task) {
  for (bool first = false;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      const Lock lock(mutex_);
      first = tasks_.empty();
      tasks_.push_back(task);
    } catch (const std::bad_alloc&) {
      continue;
    }
    if (first) wake_();
    return;
  }
}

std::function<void()> Hub::Callback(std::function<void()> task) {
  return [this, task = std::move(task)] { Post(task); };
}

std::function<void()> Hub::Callback(std::uint64_t id, Task task) {
  return Callback([this, id, task = std::move(task)] {
    Dispatcher* const dispatcher = Find(id);
    if (dispatcher != nullptr) dispatcher->GetSession().wake();
    try {
      task(dispatcher);
    } catch (const std::bad_alloc&) {
      if (dispatcher != nullptr) dispatcher->GetSession().reply_lost = true;
    }
  });
}

void Hub::Deliver() {
  for (const auto until = Clock::now() + std::chrono::milliseconds(1); Clock::now() < until;) {
    std::function<void()> task;
    {
      const Lock lock(mutex_);
      if (tasks_.empty()) return;
      task = std::move(tasks_.front());
      tasks_.pop_front();
    }
    task();
  }
  wake_();
}

bool Hub::ChangesFull() const {
  std::size_t bytes = 0;
  for (const Hub* hub : peers_.hubs) bytes += hub->change_bytes_;
  return bytes >= GetSettings().max_queued_bytes.bytes;
}

void Hub::WakeWhenRoomForQuestions(std::uint64_t id) {
  if (!waiting_for_questions_.insert(id).second) return;
  context_.engine.WhenRoom(Callback(id, [this, id](Dispatcher*) { waiting_for_questions_.erase(id); }));
}

void Hub::LimitUnread() {
  const std::size_t limit = GetSettings().max_unread_total.bytes;
  while (true) {
    std::size_t total = 0;
    for (const Hub* hub : peers_.hubs) total += hub->unread_;
    if (total <= limit) return;
    std::pair<std::size_t, std::uint64_t> worst;  // Its unread bytes, and its id
    for (Hub* hub : peers_.hubs) {
      const Lock lock(hub->mutex_);
      for (const auto& [id, seat] : hub->seats_) worst = std::max(worst, {seat.profile.unread, id});
    }
    if (worst.first == 0) return;
    const auto drop = [limit](Dispatcher& dispatcher) {
      dispatcher.Drop(fmt::format(
          "it has the most unread replies, and those of all connections pass max_unread_total ({})", limit));
    };
    for (Hub* hub : peers_.hubs) hub->End(worst.second, drop);
  }
}

}  // namespace glyphd
