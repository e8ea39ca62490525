#include "server/session/questions.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "proto/hex.h"
#include "server/session/session.h"

namespace glyphd {
namespace {

// A run ends at this many bytes of records and ids, so that scoring starts while the rest is parsed.
constexpr std::size_t kRunBytes = 512 * 1024;

// A run's replies are written in one go, and text is slow to write and large.
constexpr std::size_t kTextResultsPerRun = 32768;

// The most results that one record's answer can have.
std::size_t MostResults(const Asking& asking) {
  if (asking.question.kind == Question::Kind::kBest) return asking.question.k;
  return asking.ids ? asking.ids->size() / sizeof(std::uint32_t) : asking.library->NextId();
}

// The bytes of one record's answer, or 0 where only scoring can tell.
std::size_t AnswerBytes(const Asking& asking) {
  const Question::Kind kind = asking.question.kind;
  if (kind == Question::Kind::kWithin) return 0;
  return MostResults(asking) * (kind == Question::Kind::kBest ? sizeof(Result) : sizeof(std::uint16_t));
}

bool IsLimit(const Job::Outcome& outcome) {
  const auto* error = std::get_if<Error>(&outcome);
  return error != nullptr && error->Kind() == ErrorKind::kLimit;
}

}  // namespace

void Questions::StartRead() {
  may_try_now_ = true;
  read_at_ = {};
}

inline void Questions::Join(const Asking& asking, std::size_t records, bool alone) {
  const std::size_t max_reply = hub_.GetSettings().max_reply.bytes;
  const std::size_t reply_bytes = records * AnswerBytes(asking);
  if (reply_bytes > max_reply) throw ReplyTooLarge(max_reply);
  const std::size_t text_results = asking.form == ReplyForm::kPacked ? 0 : records * MostResults(asking);
  if (alone || asking.library != shape_.library || asking.question != shape_.question || asking.form != shape_.form ||
      asking.ids.has_value() != listed_ || reply_bytes_ + reply_bytes > max_reply ||
      text_results_ + text_results > kTextResultsPerRun ||
      job_.requests.size() * sizeof(Record) + job_.shortlist_ids.size() * sizeof(std::uint32_t) >= kRunBytes) {
    Flush();
  }
  if (shape_.counts.empty()) {
    if (read_at_ == std::chrono::steady_clock::time_point{}) read_at_ = std::chrono::steady_clock::now();
    shape_.library = asking.library;
    shape_.question = asking.question;
    shape_.form = asking.form;
    listed_ = asking.ids.has_value();
    reply_bytes_ = text_results_ = 0;
    // The last run is the best guess at this one's size, and a right guess saves moving the records as it grows.
    if (!alone) job_.requests.reserve(last_records_ + last_records_ / 8);
    if (listed_) job_.shortlist_ids.reserve(last_ids_ + last_ids_ / 8);
  }
  reply_bytes_ += reply_bytes;
  text_results_ += text_results;
  shape_.counts.push_back(static_cast<std::uint32_t>(records));
  if (!listed_ || records == 0) return;
  const Shortlists::Range range{.first = static_cast<std::uint32_t>(job_.shortlist_ids.size()),
                                .count = static_cast<std::uint32_t>(asking.ids->size() / sizeof(std::uint32_t))};
  for (std::size_t record = 0; record < records; ++record) job_.shortlist_ranges.push_back(range);
  job_.shortlist_ids.resize(std::size_t{range.first} + range.count);
  if (range.count > 0) std::memcpy(&job_.shortlist_ids[range.first], asking.ids->data(), asking.ids->size());
}

void Questions::Ask(const Asking& asking, Command& command, std::size_t records_index) {
  const bool alone = command.Owns(records_index);
  Join(asking, command[records_index].size() / sizeof(Record), alone);
  command.AppendRecords(records_index, job_.requests);
  if (alone) Flush();
}

void Questions::Ask(const Asking& asking, std::span<const Record> records) {
  Join(asking, records.size(), false);
  job_.requests.insert(job_.requests.end(), records.begin(), records.end());
}

void Questions::AskHex(const Asking& asking, std::string_view text) {
  std::vector<Record> large;
  std::vector<Record>& records = text.size() < kRunBytes ? decoded_ : large;
  records.clear();
  AppendHexRecords(text, records);
  Ask(asking, records);
}

void Questions::SendRun() {
  const std::size_t max_reply = hub_.GetSettings().max_reply.bytes;
  const std::size_t commands = shape_.counts.size();
  job_.library = shape_.library;
  job_.question = shape_.question;
  job_.max_bytes = max_reply;
  job_.client = session_;
  last_records_ = std::min(job_.requests.size(), kRunBytes / sizeof(Record));
  last_ids_ = std::min(job_.shortlist_ids.size(), kRunBytes / sizeof(std::uint32_t));

  std::optional<Job::Outcome> outcome;
  if (job_.requests.empty()) {
    outcome = Answers();
  } else if (std::exchange(may_try_now_, false) && away_.empty()) {
    outcome = services_.TryNow(job_);
  }
  if (outcome && !(IsLimit(*outcome) && commands > 1)) {
    Write(replies_.Tail(), shape_, shape_.counts, *outcome, &job_, max_reply);
    services_.RecordAnswered(commands, std::chrono::steady_clock::now() - read_at_);
    shape_.counts.clear();
    shape_.library = job_.library = nullptr;
    job_.requests.clear();
    job_.shortlist_ids.clear();
    job_.shortlist_ranges.clear();
    return;
  }

  const bool keep = (job_.question.kind == Question::Kind::kWithin && commands > 1) ||
                    (job_.question.kind == Question::Kind::kScores && shape_.form == ReplyForm::kText);
  const ReplyQueue::Place place = replies_.Open();
  Run& run = away_[place];
  run = {.shape = std::exchange(shape_, {}),
         .read_at = read_at_,
         .max_reply = max_reply,
         .bytes = std::max(reply_bytes_, text_results_ * sizeof(Result)),
         .commands_away = commands};
  away_bytes_ += run.bytes;
  if (keep) run.copy = job_;
  Submit(place, std::exchange(job_, {}));
}

void Questions::Submit(ReplyQueue::Place place, Job job) {
  job.done = [&hub = hub_, id = session_, place](Job::Outcome scored) {
    hub.Send(id, [place, outcome = std::move(scored)](Session* session) {
      if (session != nullptr) session->GetQuestions().Finish(place, outcome);
    });
  };
  services_.Submit(std::move(job));
}

// Asks the next `commands_away` commands of a run whose answers did not fit max_reply together.
void Questions::SendPart(ReplyQueue::Place place, Run& run) {
  const auto counts = std::span(run.shape.counts).subspan(run.commands_done, run.commands_away);
  const std::size_t records = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  if (records == 0) {
    hub_.Send(session_, [place](Session* session) {
      if (session != nullptr) session->GetQuestions().Finish(place, Answers());
    });
    return;
  }
  const Job& whole = *run.copy;
  Job part{.library = whole.library, .question = whole.question, .max_bytes = whole.max_bytes, .client = session_};
  part.requests.assign(&whole.requests[run.records_done], &whole.requests[run.records_done] + records);
  if (!whole.shortlist_ranges.empty()) {
    const auto ranges = std::span(whole.shortlist_ranges).subspan(run.records_done, records);
    const std::uint32_t first = ranges.front().first;
    part.shortlist_ids.assign(whole.shortlist_ids.begin() + first,
                              whole.shortlist_ids.begin() + ranges.back().first + ranges.back().count);
    for (const Shortlists::Range& range : ranges) part.shortlist_ranges.push_back({range.first - first, range.count});
  }
  Submit(place, std::move(part));
}

void Questions::Finish(ReplyQueue::Place place, const Job::Outcome& outcome) {
  const auto found = away_.find(place);
  if (found == away_.end()) return;
  Run& run = found->second;
  if (IsLimit(outcome) && run.commands_away > 1 && run.shape.question.kind == Question::Kind::kWithin) {
    run.commands_away /= 2;
    return SendPart(place, run);
  }
  const auto counts = std::span(run.shape.counts).subspan(run.commands_done, run.commands_away);
  Write(replies_.At(place), run.shape, counts, outcome, run.copy ? &*run.copy : nullptr, run.max_reply);
  run.commands_done += counts.size();
  if (const std::size_t left = run.shape.counts.size() - run.commands_done; left > 0) {
    run.records_done += std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    run.commands_away = std::min(left, 2 * run.commands_away);
    return SendPart(place, run);
  }
  services_.RecordAnswered(run.commands_done, std::chrono::steady_clock::now() - run.read_at);
  replies_.Close(place);
  away_bytes_ -= run.bytes;
  away_.erase(found);
}

void Questions::Abandon(const Error& error) {
  for (const auto& [place, run] : away_) {
    const auto counts = std::span(run.shape.counts).subspan(run.commands_done);
    Write(replies_.At(place), run.shape, counts, error, nullptr, run.max_reply);
    replies_.Close(place);
  }
  Forget();
}

void Questions::Forget() {
  away_.clear();
  away_bytes_ = 0;
}

void Questions::Write(ReplyWriter& out, const RunShape& shape, std::span<const std::uint32_t> counts,
                      const Job::Outcome& outcome, const Job* asked, std::size_t max_reply) {
  if (const auto* answers = std::get_if<Answers>(&outcome)) {
    const std::size_t refused = WriteAnswers(out, shape, counts, *answers, asked, max_reply);
    if (refused > 0) services_.RecordError(ErrorKind::kLimit, refused);
    return;
  }
  const Error error = IsLimit(outcome) ? ReplyTooLarge(max_reply) : std::get<Error>(outcome);
  for (std::size_t command = 0; command < counts.size(); ++command) out.Failure(error);
  services_.RecordError(error.Kind(), counts.size());
}

}  // namespace glyphd
