// Carries out one connection's commands: bytes in, replies out. It does no I/O.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "server/commands/table.h"
#include "server/dispatch/hub.h"

namespace glyphd {

class Dispatcher {
 public:
  // `wake` is the session's.
  Dispatcher(Hub& hub, std::string address, std::function<void()> wake);
  // Cancels the questions that have no reply yet. Changes are carried out.
  ~Dispatcher();
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  Session& GetSession() { return session_; }

  // Where this is false for want of room, the dispatcher is woken when there is some.
  [[nodiscard]] bool WantsInput();
  std::span<char> Space() { return parser_.Space(); }
  void Received(std::size_t bytes);
  // The end of the input may be known before all that precedes it has been read.
  void HalfClosed();
  void EndOfInput();
  // Runs the commands that have arrived, or as many as is fair to other connections.
  void Advance();
  [[nodiscard]] bool CanAdvance() const;
  // To be called after sending what the socket would take: it holds the rest to the limits on unread replies.
  void CheckUnread();

  // Takes no more commands, and sends the reason after the replies that are owed.
  void Close(const Error& reason);
  // Answers the questions that are still being scored with SHUTDOWN, and closes.
  void Abandon();
  // Gives `reason` to the questions that are still being scored, and closes. An idle client is sent nothing.
  void Kill(const Error& reason);
  // Ends the connection without its replies.
  void Drop(std::string complaint);

  // Every command received so far has its reply.
  [[nodiscard]] bool Idle() const { return (!unparsed_ || session_.closing) && !session_.replies.Waiting(); }
  [[nodiscard]] bool Finished() const {
    return (session_.closing || input_ended_) && Idle() && session_.replies.Empty();
  }
  // Why the client was cut off, if it was.
  [[nodiscard]] const std::string& Complaint() const { return complaint_; }

 private:
  Command* NextCommand();
  bool Execute(Command& command);
  void Admit(const CommandSpec& spec, const Command& command) const;
  void Perform(const CommandSpec& spec, Command& command);
  void StartChange(std::string_view name, ChangeCommand command);
  void Publish();
  [[nodiscard]] bool Backlogged() const;
  ReplyWriter& Reply();
  void Fail(const Error& error);

  Hub& hub_;
  RunQueue& runs_ = hub_.Runs();
  Session session_;
  RequestParser parser_;
  Command* held_ = nullptr;  // It waits for this connection's changes, or for its turn to try a password
  std::size_t changes_pending_ = 0;
  std::size_t received_ = 0;
  std::size_t read_bytes_ = 0;  // Of the last read
  bool unparsed_ = false;
  bool input_ended_ = false;
  bool dropped_ = false;
  std::string complaint_;
};

}  // namespace glyphd
