// A run is the commands that ask the same question in one turn of an event loop, from one connection or from many. It
// travels through the engine as one job.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/commands/handlers.h"

namespace glyphd {

// The bytes of the command's records, which for TEXT are decoded into `decoded`. Throws Error where that fails.
std::string_view RecordBytes(const QuestionCommand& asked, const Command& command, std::vector<Record>& decoded);

class Run : public std::enable_shared_from_this<Run> {
 public:
  // A run ends at this many bytes of records and ids, so that scoring starts while the rest is parsed.
  static constexpr std::size_t kMostBytes = 512 * 1024;

  // Commands that follow one another on a connection, so that their replies have one place.
  struct Member {
    Session* session;  // Null where the replies are not, or no longer, for a connection
    Protocol protocol;
    std::string_view name;
    ReplyQueue::Place place = 0;
    std::size_t commands = 0;
    std::size_t reply_bytes = 0;  // A guess
  };

  // Forgets all commands, but keeps their memory.
  void Begin(const QuestionCommand& asked, std::string_view library_name, std::size_t max_reply);
  // Lets go of the library.
  void End() { asked_.library = nullptr; }
  // The commands that are added next are this member's.
  void AddMember(std::uint64_t client, const Member& member);
  void RemoveLastMember();

  [[nodiscard]] bool Asks(const QuestionCommand& asked) const;
  // Whether such a command may join. Commands share a run only if their replies are sure to fit max_reply together, so
  // that one which is too large fails alone.
  [[nodiscard]] bool HasRoom(const Command& command, const QuestionCommand& asked, std::string_view records) const;
  // Throws Error, and adds nothing, where the reply is known to be too large. The records are copied, unless the
  // command has them in storage of their own: the run then shares that, and takes no other command.
  void Add(const Command& command, const QuestionCommand& asked, std::string_view records);
  // A right guess saves moving the records as they grow.
  void Expect(std::size_t records) { copied_.reserve(records); }

  [[nodiscard]] Job MakeJob() const;
  // For the accounts.
  [[nodiscard]] Finished FinishedBy(std::size_t member, std::chrono::nanoseconds elapsed) const;
  [[nodiscard]] std::span<Member> Members() { return members_; }
  [[nodiscard]] std::span<const Record> Requests() const { return requests_; }
  // A guess at the size of the replies.
  [[nodiscard]] std::size_t ReplyBytes() const { return ReplyBytesFor(most_bytes_); }

 private:
  friend class RunWriter;

  // The most that the answers to one command can take.
  [[nodiscard]] std::size_t MostBytes(const Command& command, const QuestionCommand& asked,
                                      std::string_view records) const;
  [[nodiscard]] std::size_t ReplyBytesFor(std::size_t most_bytes) const;

  QuestionCommand asked_;
  std::string library_name_;
  std::size_t max_reply_ = 0;
  std::vector<Member> members_;
  std::vector<Job::Caller> callers_;   // One for each member
  std::vector<std::uint32_t> counts_;  // Each command's records
  std::span<const Record> requests_;   // In one of the next two
  std::vector<Record> copied_;
  std::shared_ptr<const void> shared_;
  std::vector<std::uint32_t> ids_;
  std::vector<Shortlists::Range> ranges_;
  std::size_t most_bytes_ = 0;
};

}  // namespace glyphd
