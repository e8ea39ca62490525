#include "server/session/hub.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/session/session.h"

namespace glyphd {

std::uint64_t Hub::Join(Session& session) {
  sessions_[next_id_] = &session;
  return next_id_++;
}

void Hub::Leave(std::uint64_t id) {
  sessions_.erase(id);
  waiting_for_questions_.erase(id);
  waiting_for_changes_.erase(id);
}

void Hub::Send(std::uint64_t id, Letter letter) {
  // It rings under the lock, since a hub may end as soon as its last letter is delivered.
  const std::lock_guard lock(mutex_);
  letters_.emplace_back(id, std::move(letter));
  if (letters_.size() == 1) ring_();
}

void Hub::Deliver() {
  constexpr std::size_t kBytesPerDelivery = 1024 * 1024;
  std::set<std::uint64_t> touched;
  std::unique_lock lock(mutex_);
  for (std::size_t left = letters_.size(), written = 0; left > 0 && written < kBytesPerDelivery; --left) {
    auto [id, letter] = std::move(letters_.front());
    letters_.pop_front();
    lock.unlock();
    written += HandOver(id, std::exchange(letter, nullptr));
    touched.insert(id);
    lock.lock();
  }
  const bool more = !letters_.empty();
  lock.unlock();
  if (!ChangesFull()) touched.merge(std::exchange(waiting_for_changes_, {}));
  for (const std::uint64_t id : touched) Wake(id);
  if (more) ring_();
}

std::size_t Hub::HandOver(std::uint64_t id, const Letter& letter) {
  const auto found = sessions_.find(id);
  if (found == sessions_.end()) {
    letter(nullptr);
    return 0;
  }
  Session& session = *found->second;
  const std::size_t before = session.Replies().Unsent();
  try {
    letter(&session);
  } catch (const std::exception& failure) {
    session.Drop(fmt::format("its reply could not be written: {}", failure.what()));
  }
  return std::max(session.Replies().Unsent(), before) - before;
}

void Hub::Wake(std::uint64_t id) {
  if (const auto found = sessions_.find(id); found != sessions_.end()) found->second->Wake();
}

void Hub::WakeWhenRoomForQuestions(std::uint64_t id, Services& services) {
  if (!waiting_for_questions_.insert(id).second) return;
  services.WhenRoom([this, id] { Send(id, [this, id](Session*) { waiting_for_questions_.erase(id); }); });
}

void Hub::UnreadChanged(std::size_t before, std::size_t after) {
  unread_ = unread_ - before + after;
  while (after > before && unread_ > settings_.max_unread_total.bytes) {
    const auto [id, worst] = *std::ranges::max_element(sessions_, {}, [](auto& each) { return each.second->Unread(); });
    worst->Drop(fmt::format("it has the most unread replies, and those of all connections pass max_unread_total ({})",
                            settings_.max_unread_total.bytes));
    Send(id, [](Session*) {});
  }
}

}  // namespace glyphd
