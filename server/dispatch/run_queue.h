// The questions of one event loop's connections, on their way to the engine and back. Those that arrive in one turn and
// ask the same thing are gathered into a run, so batches grow with the load, and a lone caller waits for nothing.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "server/commands/replies.h"
#include "server/commands/run.h"

namespace glyphd {

class Hub;

class RunQueue {
 public:
  explicit RunQueue(Hub& hub) : hub_(hub) {}

  // Keeps a place for the reply. Throws Error, and adds nothing, where that is known to be too large or the text is not
  // hexadecimal. `read_bytes` came in the read that ended the command.
  void Add(Session& session, const QuestionCommand& asked, const Command& command, std::size_t read_bytes);
  // Quicker, straight after an Add for a command that differed only in its records and ids.
  void AddAlike(Session& session, const QuestionCommand& asked, const Command& command, std::size_t read_bytes);
  // Scores the runs that have been gathered, or gives them to the engine's queue.
  void EndTurn();

  // Lets the runs that only half-closed connections wait for give way to others.
  void Defer(const Session& session);
  // Gives up each of the session's questions that has no reply yet. `error`, unless null, becomes that reply. Not for
  // the part of a turn in which runs are gathered.
  void Withdraw(Session& session, const Error* error);

 private:
  struct Pending : Run {
    std::uint64_t owner = 0;  // The only client that may join, or 0
    std::chrono::steady_clock::time_point read_at;
    std::optional<Ticket> ticket;  // In the engine's queue
    std::size_t awaiting = 0;      // Members that have a session
    Job::Outcome outcome;          // Other threads write these two, and then call back
    std::vector<std::vector<ReplyBlock>> replies;
  };
  using Seat = std::pair<std::uint64_t, ReplyQueue::Place>;  // A client, and the place of a member's replies

  Pending& RunFor(std::uint64_t owner, const QuestionCommand& asked, const Command& command, std::string_view records);
  static void Extend(Pending& run, const QuestionCommand& asked, const Command& command, std::string_view records);
  void Send(std::size_t position, bool on_the_spot);
  void Queue(const std::shared_ptr<Pending>& run, Job job);
  void Await(const std::shared_ptr<Pending>& run);
  void DeferIfUnheard(Pending& run) const;
  void WriteElsewhere(const std::shared_ptr<Pending>& run, const RunWriter& writer);
  void Answer(const std::shared_ptr<Pending>& run);
  void Reply(Pending& run, const auto& write);
  void Release(Run::Member& member, Pending& run);

  Hub& hub_;
  std::vector<std::shared_ptr<Pending>> gathering_;
  Pending* extendable_ = nullptr;   // A connection's own run, if the last Add went to it and it is still being gathered
  std::shared_ptr<Pending> spare_;  // Its memory serves the next run
  std::map<Seat, std::pair<std::shared_ptr<Pending>, std::size_t>>
      away_;  // A run that another thread has, and which member
  std::vector<Record> decoded_;
  std::vector<Finished> finished_;
};

}  // namespace glyphd
