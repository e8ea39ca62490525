// What a client sends, sends again and gives up on. It does no I/O and reads no clock; one thread calls it.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "glyphd/client.h"

namespace glyphd::client {

class CallQueue {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // So that a command which brings down every daemon that reads it is not offered to them for ever.
  static constexpr int kMaxLosses = 8;

  void Add(Request request, Channel::Callback done, Time deadline);

  // Appends the commands that may be written now, and counts them as sent. A change waits for the questions before it,
  // since one of those, sent again, would otherwise see the change.
  void TakeWritable(Time now, std::string& bytes);
  void OnReply(Reply&& reply, Time now);
  // No more replies will come. Questions go back into the queue; changes fail.
  void OnLost(const std::string& cause);
  // Fails what is past its deadline. A late reply to it is dropped.
  void Expire(Time now);
  void FailAll(const Error& error);

  [[nodiscard]] bool HasUnsent() const { return !unsent_.empty() || !again_.empty(); }
  // The connection should be closed: its daemon is leaving, or nobody waits any longer for what it owes.
  [[nodiscard]] bool ConnectionSpent() const;
  // When to call Expire and TakeWritable again, at the latest.
  [[nodiscard]] Time NextAlarm(Time now) const;

 private:
  struct Entry {
    Request request;
    Channel::Callback done;  // Empty once called
    Time deadline;
    std::uint64_t number;  // The order given
    int losses = 0;
    std::string refusal;  // The daemon's latest BUSY or SHUTDOWN
  };

  static void Fail(Entry& entry, const Error& error);
  void PauseSending(Time now);

  std::deque<Entry> unsent_;
  std::deque<Entry> sent_;
  std::vector<Entry> again_;  // To go before unsent_
  std::uint64_t added_ = 0;
  std::size_t sent_questions_ = 0;
  std::size_t sent_expired_ = 0;
  bool closing_ = false;
  Time first_deadline_ = Time::max();  // May be earlier than the truth
  Time paused_until_;
  std::chrono::milliseconds pause_{0};
};

}  // namespace glyphd::client
