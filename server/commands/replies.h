// Writing the replies to questions and changes.
#pragma once

#include <vector>

#include "server/commands/run.h"

namespace glyphd {

// Writes the replies to a run, a member at a time and in order. Errors among them are counted in `telemetry`.
class RunWriter {
 public:
  RunWriter(const Run& run, Job::Outcome outcome, Telemetry& telemetry);

  // Whether the writing would hold up a thread for long. One member's packed answers do not: they are not copied.
  [[nodiscard]] bool Slow() const;
  // Writes to `out`, which is empty. What is better sent from where it lies is returned, and comes before `out`.
  std::vector<ReplyBlock> WriteNext(ReplyWriter& out);
  // The same, all in blocks.
  std::vector<ReplyBlock> WriteNext();

 private:
  void WriteCommand(std::size_t first, std::size_t count);
  [[nodiscard]] std::span<const Result> Rows(std::size_t first, std::size_t count) const;
  [[nodiscard]] std::span<const std::uint16_t> Scores(std::size_t first, std::size_t count) const;
  template <typename Value>
  void WriteBulk(std::span<const Value> values, const auto& owner);
  void WritePacked(std::size_t first, std::size_t count);
  void WriteText(std::size_t first, std::size_t count);
  void WriteTextList(std::span<const Result> results);
  void WriteTextRow(std::size_t request);
  void WriteMatch(std::span<const Result> pair);

  const Run& run_;
  const Snapshot& library_;
  Telemetry& telemetry_;
  std::optional<Error> error_;
  std::shared_ptr<Answers> answers_;
  std::size_t member_ = 0;  // The next, with its first command and request
  std::size_t command_ = 0;
  std::size_t request_ = 0;
  ReplyWriter* out_ = nullptr;  // These three are the present member's
  std::vector<ReplyBlock> blocks_;
  std::size_t stop_ = 0;
};

// The same error for each of `commands`.
void WriteErrors(ReplyWriter& out, const Error& error, std::size_t commands, Telemetry& telemetry);

// With `text`, LEARN's results are written as TEXT.
void WriteChangeReply(ReplyWriter& out, const Change::Outcome& outcome, bool text);

}  // namespace glyphd
