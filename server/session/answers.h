// The replies to questions.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/batching/scheduler.h"
#include "proto/resp_writer.h"

namespace glyphd {

enum class ReplyForm {
  kPacked,
  kText,      // An array for each record
  kTextBest,  // One result for each record
  kMatch,
};

// What is kept of a run of commands while their job is away.
struct RunShape {
  std::shared_ptr<const Snapshot> library;
  Question question;
  ReplyForm form = ReplyForm::kPacked;
  std::vector<std::uint32_t> counts;  // Each command's records
};

Error ReplyTooLarge(std::size_t max_reply);

// [id, score, label], with nulls for no match.
void WriteTextResult(ReplyWriter& out, const Result& result, const Labels& labels);

// Writes a reply for each of `counts`, the commands that `answers` covers. One past `max_reply` becomes a LIMIT error:
// returns how many did. `asked` holds their shortlists, and is needed only for SCORES with TEXT.
std::size_t WriteAnswers(ReplyWriter& out, const RunShape& shape, std::span<const std::uint32_t> counts,
                         const Answers& answers, const Job* asked, std::size_t max_reply);

}  // namespace glyphd
