// A run is one command, or several in a row that ask the same question. It travels through the engine as one job.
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

  Run(QuestionCommand asked, const Command& first, Protocol protocol, std::size_t max_reply);

  [[nodiscard]] bool Asks(const QuestionCommand& asked) const;
  // Whether this command may join. Commands share a run only if their replies are sure to fit max_reply together, so
  // that one which is too large fails alone.
  [[nodiscard]] bool HasRoom(const Command& command, const QuestionCommand& asked, std::string_view records) const;
  // Throws Error, and adds nothing, where the reply is known to be too large. The records are copied, unless the
  // command has them in storage of their own: the run then shares that, and takes no other command.
  void Add(const Command& command, const QuestionCommand& asked, std::string_view records);
  // A right guess saves moving the records as they grow.
  void Expect(std::size_t records) { copied_.reserve(records); }

  [[nodiscard]] Job MakeJob(std::uint64_t client) const;
  [[nodiscard]] Finished FinishedNow(std::uint64_t client, std::chrono::steady_clock::time_point read_at) const {
    return {client, name_, library_name_, counts_.size(), requests_.size(), std::chrono::steady_clock::now() - read_at};
  }
  [[nodiscard]] std::size_t Commands() const { return counts_.size(); }
  [[nodiscard]] std::span<const Record> Requests() const { return requests_; }
  // A guess at the size of the replies.
  [[nodiscard]] std::size_t ReplyBytes() const;

 private:
  friend class RunWriter;

  // The most that the answers to one command can take.
  [[nodiscard]] std::size_t MostBytes(const Command& command, const QuestionCommand& asked,
                                      std::string_view records) const;

  QuestionCommand asked_;
  std::string_view name_;
  std::string library_name_;
  Protocol protocol_;
  std::size_t max_reply_;
  std::vector<std::uint32_t> counts_;  // Each command's records
  std::span<const Record> requests_;   // In one of the next two
  std::vector<Record> copied_;
  std::shared_ptr<const void> shared_;
  std::vector<std::uint32_t> ids_;
  std::vector<Shortlists::Range> ranges_;
  std::size_t most_bytes_ = 0;
};

}  // namespace glyphd
