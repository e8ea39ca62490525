#include "server/dispatch/run_queue.h"

#include <utility>

#include "engine/model/out_of_memory.h"
#include "server/commands/replies.h"
#include "server/dispatch/dispatcher.h"

namespace glyphd {
namespace {

// A launch of fewer is wasteful, and on a processor takes time from the threads that move the bytes.
constexpr std::size_t kEarlyRecords = 16384;

}  // namespace

void RunQueue::StartRead() {
  first_of_read_ = true;
  read_at_ = {};
}

std::shared_ptr<Run> RunQueue::NewRun(const QuestionCommand& asked, const Command& command) const {
  return std::make_shared<Run>(asked, command, session_.protocol, hub_.GetSettings().max_reply.bytes);
}

void RunQueue::Add(const QuestionCommand& asked, const Command& command) {
  if (read_at_ == std::chrono::steady_clock::time_point{}) read_at_ = std::chrono::steady_clock::now();
  const bool large = command.StorageOf(asked.records_word) != nullptr;
  if (large && asked.form == ReplyForm::kPacked && asked.ids_word == 0) {
    last_large_words_ = command.size();
    last_large_question_ = asked.question;
  }
  if (early_ && early_->run->Asks(asked)) {
    Await(early_);
    hub_.GetContext().engine.Arrived(early_->ticket, early_->run->Requests().size());
    early_ = nullptr;
    return;
  }
  const std::string_view records = RecordBytes(asked, command, decoded_);
  if (gathering_ && gathering_->HasRoom(command, asked, records)) return gathering_->Add(command, asked, records);
  Flush();
  std::shared_ptr<Run> run = NewRun(asked, command);
  if (!large) run->Expect(last_records_ + last_records_ / 8);
  run->Add(command, asked, records);
  gathering_ = std::move(run);
  if (records.size() >= Run::kMostBytes) decoded_ = std::vector<Record>();
  if (large) Flush();
}

void RunQueue::StartEarly(commands::Asks& read, const RequestParser::Arriving& arriving) {
  const Command& command = arriving.command;
  // The last record is held back, so that the job cannot end before its command has been read.
  const std::size_t arrived = (std::max<std::size_t>(arriving.bytes, 1) - 1) / sizeof(Record);
  if (arrived < (early_ ? early_->arrived : 0) + kEarlyRecords) return;
  if (early_) return hub_.GetContext().engine.Arrived(early_->ticket, early_->arrived = arrived);
  if (arriving.words != command.size() && arriving.words != last_large_words_) return;
  // Any error is left for the whole command to meet.
  ErrorOf([&] {
    QuestionCommand asked = read(hub_.GetContext(), command);
    if (asked.form != ReplyForm::kPacked || asked.records_word != command.size() - 1) return;
    if (arriving.words != command.size()) {
      asked.question.distinct = last_large_question_.distinct;
      asked.question.labelled = last_large_question_.labelled;
      asked.question.margin = last_large_question_.margin;
      if (asked.question != last_large_question_) return;
    }
    std::shared_ptr<Run> run = NewRun(asked, command);
    run->Add(command, asked, command[asked.records_word]);
    early_ = Ask(std::move(run), arrived);
  });
}

void RunQueue::CancelEarly() {
  if (early_) hub_.GetContext().engine.Cancel(std::exchange(early_, nullptr)->ticket);
}

void RunQueue::Send(std::shared_ptr<Run> run) {
  const Context& context = hub_.GetContext();
  const std::size_t records = run->Requests().size();
  last_records_ = std::min(records, Run::kMostBytes / sizeof(Record));
  std::optional<Job::Outcome> outcome;
  const auto error = ErrorOf([&] {
    // Only one run of each read, or a pipeline of small ones would keep this thread from other connections.
    if (std::exchange(first_of_read_, false) && pending_.empty()) {
      outcome = context.engine.AskOnTheSpot(run->MakeJob(session_.id));
    }
    if (!outcome) Await(Ask(run, records));
  });
  if (error) outcome = *error;
  if (!outcome) return;
  std::vector<ReplyBlock> blocks = WriteReplies(*run, std::move(*outcome), context.telemetry);
  session_.replies.Fill(session_.replies.Open(), std::move(blocks));
  context.telemetry.RecordAnswered(run->FinishedNow(session_.id, read_at_));
}

std::shared_ptr<RunQueue::Pending> RunQueue::Ask(std::shared_ptr<Run> run, std::size_t arrived) {
  auto pending = std::make_shared<Pending>(Pending{.run = std::move(run), .arrived = arrived});
  auto scored = hub_.Callback(session_.id, [this, pending](Dispatcher* alive) {
    if (alive != nullptr) Scored(pending);
  });
  pending->ticket = hub_.GetContext().engine.Ask(pending->run->MakeJob(session_.id), arrived,
                                                 [pending, scored = std::move(scored)](Job::Outcome outcome) {
                                                   pending->outcome = std::move(outcome);
                                                   scored();
                                                 });
  return pending;
}

void RunQueue::Await(const std::shared_ptr<Pending>& pending) {
  const ReplyQueue::Place place = session_.replies.Open();
  if (const auto error = ErrorOf([&] { pending_.emplace(place, pending); })) {
    session_.replies.Withdraw();
    throw Error(*error);
  }
  pending->place = place;
  pending->read_at = read_at_;
  pending_bytes_ += pending->run->ReplyBytes();
}

void RunQueue::Scored(const std::shared_ptr<Pending>& pending) {
  if (pending == early_) early_ = nullptr;  // It can only have failed, and is tried again
  if (!Awaits(*pending)) return;
  Telemetry& telemetry = hub_.GetContext().telemetry;
  if (!SlowToWrite(*pending->run, pending->outcome)) {
    pending->blocks = WriteReplies(*pending->run, std::move(pending->outcome), telemetry);
    return Written(*pending);
  }
  auto written = hub_.Callback(session_.id, [this, pending](Dispatcher* alive) {
    if (alive != nullptr && Awaits(*pending)) Written(*pending);
  });
  hub_.WriteElsewhere([pending, &telemetry, written = std::move(written)] {
    ErrorOf([&] { pending->blocks = WriteReplies(*pending->run, std::move(pending->outcome), telemetry); });
    written();
  });
}

void RunQueue::Written(Pending& pending) {
  if (pending.blocks.empty()) throw std::bad_alloc();  // Not even an error could be written
  session_.replies.Fill(*pending.place, std::move(pending.blocks));
  hub_.GetContext().telemetry.RecordAnswered(pending.run->FinishedNow(session_.id, pending.read_at));
  pending_bytes_ -= pending.run->ReplyBytes();
  pending_.erase(*pending.place);
}

void RunQueue::FailAll(const Error& error) {
  for (const auto& [place, pending] : pending_) {
    session_.replies.Fill(place, WriteReplies(*pending->run, error, hub_.GetContext().telemetry));
  }
  CancelAll();
}

void RunQueue::CancelAll() {
  CancelEarly();
  gathering_ = nullptr;
  for (const auto& [place, pending] : std::exchange(pending_, {})) hub_.GetContext().engine.Cancel(pending->ticket);
  pending_bytes_ = 0;
}

}  // namespace glyphd
