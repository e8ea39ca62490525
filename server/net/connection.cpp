#include "server/net/connection.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <utility>

#include "server/commands/arguments.h"

namespace glyphd {
namespace {

constexpr std::size_t kInputPerTurn = 512 * 1024;
constexpr std::size_t kOutputPerTurn = 4 * 1024 * 1024;
constexpr std::chrono::milliseconds kQuietTime{100};
constexpr std::chrono::seconds kTimeToNoticeShutdown{1};
constexpr std::chrono::seconds kTimeToReadComplaint{10};
constexpr std::chrono::seconds kLongestLinger{5};

}  // namespace

Connection::Connection(int socket, const TlsContext& tls, Hub& hub, std::string address, std::function<void()> wake)
    : transport_(socket, tls), hub_(hub), dispatcher_(hub, std::move(address), std::move(wake)) {
  session_.peer = PeerOf(socket);
  if (IsShutOut(session_.peer, hub.GetSettings())) session_.role = Role::kNone;
}

Connection::Next Connection::GiveOutput() {
  Next next{.at_once = dispatcher_.CanAdvance()};
  KeepTime(next);
  if (session_.next_try != Clock::time_point() && !session_.closing) next.time = std::min(next.time, session_.next_try);
  if (session_.closing && transport_.Handshaking()) return End(dispatcher_.Complaint());
  next.writable = SendOutput();
  if (transport_.GetState() == Transport::State::kBroken) {
    return End(dispatcher_.Complaint().empty() ? transport_.Failure() : dispatcher_.Complaint());
  }
  dispatcher_.CheckUnread();
  if (session_.closing || dispatcher_.Finished()) {
    Linger(next);
    return next.closed ? End(dispatcher_.Complaint()) : next;
  }
  if (dispatcher_.WantsInput()) {
    next.at_once |= transport_.Buffered();
    (transport_.ReadWaitsToWrite() ? next.writable : next.readable) = true;
  }
  return next;
}

void Connection::TakeInput(bool may_read) {
  if (session_.closing) {
    // A client may be writing a whole pipeline before it reads, and must be let finish to see why it was refused.
    heard_ |= may_read && transport_.Discard() > 0;
    return;
  }
  dispatcher_.Advance();
  for (std::size_t taken = 0; may_read && taken < kInputPerTurn && dispatcher_.WantsInput();) {
    const std::span<char> space = dispatcher_.Space();
    const std::size_t got = transport_.Read(space);
    if (got > 0) dispatcher_.Received(got);
    heard_ |= got > 0;
    if (transport_.GetState() == Transport::State::kEnded) dispatcher_.EndOfInput();
    if (transport_.GetState() == Transport::State::kNotTls) {
      dispatcher_.Close({ErrorKind::kInvalid, "this port speaks TLS: switch it on in the client"});
    }
    taken += got;
    dispatcher_.Advance();
    may_read = got == space.size();
  }
}

// Returns true where more is ready to be sent.
bool Connection::SendOutput() {
  ReplyQueue& replies = session_.replies;
  if (replies.Unsent() == 0) return false;
  std::array<std::string_view, Transport::kMostBlocks> blocks;
  for (std::size_t total = 0; total < kOutputPerTurn;) {
    const std::size_t count = replies.Sendable(blocks);
    if (count == 0) return false;
    const std::size_t sent = transport_.Write(std::span(blocks).first(count));
    if (sent == 0) break;
    replies.Sent(sent);
    total += sent;
  }
  return true;
}

// Closes a connection that gives no password in time, and one that has gone quiet in a stopping daemon.
void Connection::KeepTime(Next& next) {
  const bool stranger = session_.role == Role::kNone;
  if (session_.closing || (!stranger && !hub_.GetContext().stopping)) return;
  const Clock::time_point now = Clock::now();
  if (hub_.GetContext().stopping) {
    if (std::exchange(heard_, false) || !drain_began_) quiet_since_ = now;
    if (!drain_began_) drain_began_ = now;
    if (!dispatcher_.Idle()) return;
    const Clock::time_point due = std::min(quiet_since_ + kQuietTime, *drain_began_ + kTimeToNoticeShutdown);
    if (now >= due) return dispatcher_.Close(ShuttingDown());
    next.time = due;
  } else if (const Clock::time_point due = opened_ + hub_.GetSettings().auth_timeout; now < due) {
    next.time = due;
  } else {
    dispatcher_.Close({ErrorKind::kNoAuth, "no password came within auth_timeout"});
  }
}

// Closing a socket with input unread resets it, and the client may lose its last replies. So the daemon ends its
// output first, and closes when the client has done so or gone quiet.
void Connection::Linger(Next& next) {
  const Clock::time_point now = Clock::now();
  const bool ended = transport_.GetState() == Transport::State::kEnded;
  if (dispatcher_.Finished()) {
    if (std::exchange(heard_, false) || !output_ended_) quiet_since_ = now;
    if (!output_ended_) transport_.EndOutput();
    if (!output_ended_) output_ended_ = now;
    next.time = ended ? now : std::min(quiet_since_ + kQuietTime, *output_ended_ + kLongestLinger);
  } else if (dispatcher_.Idle() && !dispatcher_.Complaint().empty()) {
    if (!last_reply_made_) last_reply_made_ = now;
    next.time = *last_reply_made_ + kTimeToReadComplaint;
  }
  next.readable = !ended;
  next.closed = now >= next.time;
}

Connection::Next Connection::End(std::string_view complaint) {
  if (!complaint.empty()) spdlog::warn("closed the connection of {}: {}", session_.address, complaint);
  return {.closed = true};
}

}  // namespace glyphd
