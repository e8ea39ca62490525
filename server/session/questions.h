// One connection's questions on their way to the scheduler and back. Pipelined commands that ask the same question
// form a run, which travels as one job.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "proto/resp_request.h"
#include "server/session/answers.h"
#include "server/session/hub.h"
#include "server/session/reply_queue.h"

namespace glyphd {

// A checked question, borrowed for the length of a call.
struct Asking {
  const std::shared_ptr<const Snapshot>& library;
  Question question;
  ReplyForm form;
  std::optional<std::string_view> ids;
};

class Questions {
 public:
  Questions(Hub& hub, Services& services, ReplyQueue& replies, std::uint64_t session)
      : hub_(hub), services_(services), replies_(replies), session_(session) {}

  // The commands that follow arrived together.
  void StartRead();
  // These throw Error, and add nothing, where the reply is known to be too large or the text is not hexadecimal.
  void Ask(const Asking& asking, Command& command, std::size_t records_index);
  void Ask(const Asking& asking, std::span<const Record> records);
  void AskHex(const Asking& asking, std::string_view text);
  // Sends the run on its way. It must come before any other reply is written.
  void Flush() {
    if (!shape_.counts.empty()) SendRun();
  }

  void Finish(ReplyQueue::Place place, const Job::Outcome& outcome);
  // Answers every question that is away with this error; their outcomes are then ignored.
  void Abandon(const Error& error);
  void Forget();
  // Whether so many answers are on their way that the next questions should wait until some are written.
  [[nodiscard]] bool Backlogged() const { return away_bytes_ >= kMostAwayBytes; }

 private:
  static constexpr std::size_t kMostAwayBytes = 32 * 1024 * 1024;

  struct Run {
    RunShape shape;
    std::chrono::steady_clock::time_point read_at;
    std::size_t max_reply;
    std::size_t bytes;        // Of its answers, as far as they can be foreseen
    std::optional<Job> copy;  // Kept where the reply, or asking again in parts, needs the requests
    std::size_t commands_done = 0;
    std::size_t records_done = 0;
    std::size_t commands_away;
  };

  void Join(const Asking& asking, std::size_t records, bool alone);
  void SendRun();
  void SendPart(ReplyQueue::Place place, Run& run);
  void Submit(ReplyQueue::Place place, Job job);
  void Write(ReplyWriter& out, const RunShape& shape, std::span<const std::uint32_t> counts,
             const Job::Outcome& outcome, const Job* asked, std::size_t max_reply);

  Hub& hub_;
  Services& services_;
  ReplyQueue& replies_;
  std::uint64_t session_;

  RunShape shape_;
  Job job_;
  std::vector<Record> decoded_;
  bool listed_ = false;
  std::size_t reply_bytes_ = 0;
  std::size_t text_results_ = 0;
  std::size_t last_records_ = 0;
  std::size_t last_ids_ = 0;
  bool may_try_now_ = false;
  std::chrono::steady_clock::time_point read_at_;
  std::map<ReplyQueue::Place, Run> away_;
  std::size_t away_bytes_ = 0;
};

}  // namespace glyphd
