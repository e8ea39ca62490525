// One client's conversation: bytes in, bytes out. It makes every decision and does no I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proto/resp_request.h"
#include "server/session/group.h"
#include "server/session/hub.h"
#include "server/session/questions.h"
#include "server/session/reply_queue.h"
#include "server/settings/passwords.h"

namespace glyphd {

struct CommandSpec;

// What commands remember about their connection.
struct ClientState {
  struct Dump {
    std::string library;
    std::shared_ptr<const Snapshot> version;
    std::uint64_t page = 0;
    std::uint64_t cursor = 0;
  };
  struct Restore {
    std::string library;
    std::vector<std::string> pages;
    std::size_t bytes = 0;
  };

  Role role = Role::kNone;
  std::string name;
  std::optional<Dump> dump;
  std::optional<Restore> restore;
  std::unique_ptr<Group> group;  // Between MULTI and EXEC
};

class Session {
 public:
  // `wake` says that Advance may have more to do or to send. It may destroy the session.
  Session(Hub& hub, Services& services, std::string address, std::function<void()> wake);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // For the connection.

  // Where this is false for want of room, the session is woken when there is some.
  [[nodiscard]] bool WantsInput();
  std::span<char> Space() { return parser_.Space(); }
  void Received(std::size_t bytes);
  void EndOfInput() { input_ended_ = true; }
  // Runs the commands that have arrived. Returns true where it stopped early to let other connections run.
  bool Advance();
  ReplyQueue& Replies() { return replies_; }
  // To be called after sending what the socket would take: it holds the rest to the limits on unread replies.
  void CheckUnread();
  // Takes no more commands, and sends the reason after the replies that are owed.
  void Close(const Error& reason);
  // Answers the questions that are still away with SHUTDOWN.
  void Abandon();

  [[nodiscard]] bool Closing() const { return closing_; }
  // Every command received so far has its reply.
  [[nodiscard]] bool Idle() const { return !unparsed_ && !replies_.Waiting(); }
  [[nodiscard]] bool Finished() const { return (closing_ || input_ended_) && Idle() && replies_.Empty(); }
  // Why the client was cut off, if it was.
  [[nodiscard]] const std::string& Complaint() const { return complaint_; }

  // For the hub.

  void Wake() const { std::function<void()>{wake_}(); }
  [[nodiscard]] std::size_t Unread() const { return unread_; }
  // Ends the session without its replies.
  void Drop(std::string complaint);

  // For commands.

  [[nodiscard]] std::uint64_t Id() const { return id_; }
  [[nodiscard]] const std::string& Address() const { return address_; }
  [[nodiscard]] const Settings& GetSettings() const { return hub_.GetSettings(); }
  [[nodiscard]] bool Draining() const { return hub_.Draining(); }
  Services& GetServices() { return services_; }
  Questions& GetQuestions() { return questions_; }
  ClientState& Client() { return client_; }
  // The present version of a library; it is looked up once for all the commands of a read. The reference lasts until
  // the next call. Throws Error as Catalog::Get does, and kChanged if it has another fingerprint than the one given.
  const std::shared_ptr<const Snapshot>& Library(std::string_view name, std::optional<std::string_view> fingerprint);
  // Where the reply goes, unless it comes from a question or a change.
  ReplyWriter& Reply();
  // `bytes` is about what the change holds in memory. With `text`, LEARN's results are written as TEXT.
  void Submit(Change change, std::string_view command, std::size_t bytes, bool text = false);
  // See RequestParser::NextAlike. What it takes is a command of its own, which is owed its own reply or Error.
  bool NextAlike(std::size_t first, std::size_t second) {
    return !replay_ && !questions_.Backlogged() && parser_.NextAlike(first, second);
  }
  // Runs these commands before any others.
  void Replay(std::unique_ptr<Group> group) { replay_ = std::move(group); }
  void Quit();

 private:
  struct KnownLibrary {
    std::string name;
    std::shared_ptr<const Snapshot> version;
    std::string fingerprint;  // Empty until needed
  };

  Command* NextCommand();
  bool Execute(Command& command);
  void Admit(const CommandSpec& spec, const Command& command) const;
  void Fail(const Error& error);
  void FinishChange(ReplyQueue::Place place, const Change::Outcome& outcome, bool text);

  Hub& hub_;
  Services& services_;
  std::uint64_t id_;
  std::string address_;
  std::function<void()> wake_;

  RequestParser parser_;
  ReplyQueue replies_;
  Questions questions_;
  ClientState client_;
  std::unique_ptr<Group> replay_;
  Command* held_ = nullptr;  // It waits for this connection's changes
  std::vector<KnownLibrary> libraries_;

  std::size_t changes_away_ = 0;
  std::size_t received_ = 0;
  std::size_t unread_ = 0;
  bool unparsed_ = false;
  bool input_ended_ = false;
  bool closing_ = false;
  bool dropped_ = false;
  std::string complaint_;
};

}  // namespace glyphd
