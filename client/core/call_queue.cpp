#include "client/core/call_queue.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace glyphd::client {
namespace {

constexpr std::size_t kWriteBytes = 256 * 1024;
constexpr std::chrono::milliseconds kShortestPause{5};
constexpr std::chrono::milliseconds kLongestPause{500};
// Expire looks at every entry, so it runs no more often than this.
constexpr std::chrono::milliseconds kExpiryStep{10};
constexpr std::string_view kUnknownFate = "; the change may or may not have been made";

}  // namespace

void CallQueue::Add(Request request, Channel::Callback done, Time deadline) {
  unsent_.push_back({.request = std::move(request), .done = std::move(done), .deadline = deadline, .number = added_++});
  first_deadline_ = std::min(first_deadline_, deadline);
}

void CallQueue::TakeWritable(Time now, std::string& bytes) {
  if (closing_ || now < paused_until_) return;
  if (!again_.empty()) {
    std::ranges::move(again_, std::front_inserter(unsent_));
    again_.clear();
    std::ranges::sort(unsent_, {}, &Entry::number);
  }
  for (; !unsent_.empty() && bytes.size() < kWriteBytes; unsent_.pop_front()) {
    Entry& next = unsent_.front();
    if (!next.request.question && sent_questions_ > 0) return;
    bytes += next.request.bytes;
    sent_questions_ += next.request.question ? 1 : 0;
    sent_.push_back(std::move(next));
  }
}

void CallQueue::OnReply(Reply&& reply, Time now) {
  if (sent_.empty()) {  // The daemon says why it is about to close the connection.
    closing_ = true;
    return;
  }
  Entry entry = std::move(sent_.front());
  sent_.pop_front();
  sent_questions_ -= entry.request.question ? 1 : 0;
  if (!entry.done) {
    --sent_expired_;
    return;
  }
  if (reply.type != Reply::Type::kError) {
    pause_ = {};
    entry.done(nullptr, std::move(reply));
    return;
  }

  const Error error = Error::FromReply(reply.text);
  if (error.Kind() == ErrorKind::kShutdown) {
    closing_ = true;
  } else if (error.Kind() != ErrorKind::kBusy || !entry.request.question) {
    Fail(entry, error);
    return;
  }
  entry.refusal = error.what();
  again_.push_back(std::move(entry));
  PauseSending(now);
}

void CallQueue::PauseSending(Time now) {
  if (now < paused_until_) return;
  pause_ = std::clamp(2 * pause_, kShortestPause, kLongestPause);
  paused_until_ = now + pause_;
}

void CallQueue::OnLost(const std::string& cause) {
  for (Entry& entry : std::exchange(sent_, {})) {
    if (!entry.done) continue;
    if (entry.request.question && ++entry.losses < kMaxLosses) {
      again_.push_back(std::move(entry));
    } else {
      Fail(entry, Error(ErrorKind::kConnection, cause + std::string(entry.request.question ? "" : kUnknownFate)));
    }
  }
  sent_questions_ = sent_expired_ = 0;
  closing_ = false;
}

void CallQueue::Expire(Time now) {
  if (now < first_deadline_) return;
  first_deadline_ = Time::max();
  const auto expire = [&](Entry& entry, bool sent) {
    if (!entry.done) return false;
    if (entry.deadline > now) {
      first_deadline_ = std::min(first_deadline_, std::max(entry.deadline, now + kExpiryStep));
      return false;
    }
    if (sent && !entry.request.question) {
      Fail(entry, Error(ErrorKind::kConnection, "the daemon did not answer in time" + std::string(kUnknownFate)));
    } else if (!entry.refusal.empty()) {
      Fail(entry, Error(ErrorKind::kBusy, "the daemon refused the command until its time was up: " + entry.refusal));
    } else {
      Fail(entry, Error(ErrorKind::kConnection, "the daemon did not answer in time"));
    }
    return true;
  };
  for (Entry& entry : sent_) sent_expired_ += expire(entry, true) ? 1 : 0;
  std::erase_if(again_, [&](Entry& entry) { return expire(entry, false); });
  std::erase_if(unsent_, [&](Entry& entry) { return expire(entry, false); });
}

void CallQueue::FailAll(const Error& error) {
  OnLost(error.what());
  for (Entry& entry : std::exchange(again_, {})) Fail(entry, error);
  for (Entry& entry : std::exchange(unsent_, {})) Fail(entry, error);
}

bool CallQueue::ConnectionSpent() const { return (closing_ || sent_expired_ > 0) && sent_expired_ == sent_.size(); }

CallQueue::Time CallQueue::NextAlarm(Time now) const {
  return paused_until_ > now ? std::min(paused_until_, first_deadline_) : first_deadline_;
}

void CallQueue::Fail(Entry& entry, const Error& error) {
  std::exchange(entry.done, nullptr)(std::make_exception_ptr(error), {});
}

}  // namespace glyphd::client
