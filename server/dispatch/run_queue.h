// One connection's questions, on their way to the engine and back.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "server/commands/run.h"
#include "server/dispatch/hub.h"

namespace glyphd {

class RunQueue {
 public:
  RunQueue(Hub& hub, Session& session) : hub_(hub), session_(session) {}
  ~RunQueue() { CancelAll(); }
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;

  // The commands that follow arrived together.
  void StartRead();
  // Throws Error, and adds nothing, where the reply is known to be too large or the text is not hexadecimal.
  void Add(const QuestionCommand& asked, const Command& command);
  // Sends the run that is being gathered. It must come before any other reply is written.
  void Flush() {
    if (gathering_) Send(std::exchange(gathering_, nullptr));
  }

  // Starts on a large command of which only `arrived` bytes of records have come. The options after them are guessed to
  // be those of the last such command; if Add then shows otherwise, the work is thrown away.
  void StartEarly(commands::Asks& read, const RequestParser::Arriving& arriving);
  void CancelEarly();

  // Gives this reply to every question that has none yet.
  void FailAll(const Error& error);
  void CancelAll();
  // Whether so many answers are on their way that the next questions should wait until some are written.
  [[nodiscard]] bool Backlogged() const { return pending_bytes_ >= kMostPendingBytes; }

 private:
  static constexpr std::size_t kMostPendingBytes = 32 * 1024 * 1024;

  // A run that the engine has been given. Other threads write `outcome` and `blocks`, and then call back.
  struct Pending {
    std::shared_ptr<Run> run;
    Ticket ticket = 0;
    std::size_t arrived = 0;
    std::optional<ReplyQueue::Place> place;  // None until its command is whole
    std::chrono::steady_clock::time_point read_at;
    Job::Outcome outcome;
    std::vector<ReplyBlock> blocks;
  };

  [[nodiscard]] std::shared_ptr<Run> NewRun(const QuestionCommand& asked, const Command& command) const;
  void Send(std::shared_ptr<Run> run);
  std::shared_ptr<Pending> Ask(std::shared_ptr<Run> run, std::size_t arrived);
  void Await(const std::shared_ptr<Pending>& pending);
  [[nodiscard]] bool Awaits(const Pending& pending) const { return pending.place && pending_.contains(*pending.place); }
  void Scored(const std::shared_ptr<Pending>& pending);
  void Written(Pending& pending);

  Hub& hub_;
  Session& session_;
  std::shared_ptr<Run> gathering_;
  std::vector<Record> decoded_;
  std::size_t last_records_ = 0;
  bool first_of_read_ = false;
  std::chrono::steady_clock::time_point read_at_;
  std::map<ReplyQueue::Place, std::shared_ptr<Pending>> pending_;
  std::size_t pending_bytes_ = 0;
  std::shared_ptr<Pending> early_;
  std::size_t last_large_words_ = 0;  // With the next: the last large command that could have started early
  Question last_large_question_;
};

}  // namespace glyphd
