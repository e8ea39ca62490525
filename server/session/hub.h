// What the sessions of one daemon share: settings, budgets, and the way back from other threads.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "server/session/services.h"
#include "server/settings/settings.h"

namespace glyphd {

class Session;

// For the sessions' thread alone, except Send. It outlives the sessions, and all the work that they submit.
class Hub {
 public:
  using Letter = std::function<void(Session*)>;  // Given null if the session has ended

  // `ring` is called from any thread when letters arrive, and must have Deliver called on the sessions' thread.
  Hub(Settings settings, std::function<void()> ring, std::uint64_t first_id = 1)
      : settings_(std::move(settings)), ring_(std::move(ring)), next_id_(first_id) {}

  [[nodiscard]] const Settings& GetSettings() const { return settings_; }
  void SetSettings(Settings settings) { settings_ = std::move(settings); }
  [[nodiscard]] bool Draining() const { return draining_; }
  void StartDraining() { draining_ = true; }

  // Returns the session's id, which is never used again.
  std::uint64_t Join(Session& session);
  void Leave(std::uint64_t id);

  void Send(std::uint64_t id, Letter letter);
  // Hands over waiting letters, then wakes each session that got one, once. After about a megabyte of replies it rings
  // again instead, so that those are sent, and other connections served, before more are written.
  void Deliver();

  // Changes that are submitted and not yet finished count against max_queued_bytes.
  void ChangeStarted(std::size_t bytes) { change_bytes_ += bytes; }
  void ChangeFinished(std::size_t bytes) { change_bytes_ -= bytes; }
  [[nodiscard]] bool ChangesAway() const { return change_bytes_ > 0; }
  [[nodiscard]] bool ChangesFull() const { return change_bytes_ >= settings_.max_queued_bytes.bytes; }
  // Each wakes the session once.
  void WakeWhenRoomForChanges(std::uint64_t id) { waiting_for_changes_.insert(id); }
  void WakeWhenRoomForQuestions(std::uint64_t id, Services& services);

  // Drops the sessions with the most unread replies while the total is past max_unread_total.
  void UnreadChanged(std::size_t before, std::size_t after);

 private:
  // Returns the bytes of replies that it led to.
  std::size_t HandOver(std::uint64_t id, const Letter& letter);
  void Wake(std::uint64_t id);

  Settings settings_;
  std::function<void()> ring_;
  std::uint64_t next_id_;
  bool draining_ = false;
  std::map<std::uint64_t, Session*> sessions_;
  std::set<std::uint64_t> waiting_for_questions_;
  std::set<std::uint64_t> waiting_for_changes_;
  std::size_t change_bytes_ = 0;
  std::size_t unread_ = 0;

  std::mutex mutex_;
  std::deque<std::pair<std::uint64_t, Letter>> letters_;
};

}  // namespace glyphd
