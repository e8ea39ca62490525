#include "server/commands/run.h"

#include <algorithm>
#include <cstring>

#include "proto/hex.h"

namespace glyphd {
namespace {

// A result in TEXT takes about this much, with a short label.
constexpr std::size_t kTextResultBytes = 24;
// A run's replies are written in one go, and text is slow to write.
constexpr std::size_t kMostTextBytes = 1024 * 1024;

}  // namespace

std::string_view RecordBytes(const QuestionCommand& asked, const Command& command, std::vector<Record>& decoded) {
  if (asked.form == ReplyForm::kPacked) return command[asked.records_word];
  if (asked.form == ReplyForm::kMatch) return {reinterpret_cast<const char*>(&asked.image), sizeof(Record)};
  decoded.clear();
  AppendHexRecords(command[asked.records_word], decoded);
  return {reinterpret_cast<const char*>(decoded.data()), decoded.size() * sizeof(Record)};
}

void Run::Begin(const QuestionCommand& asked, std::string_view library_name, std::size_t max_reply) {
  asked_ = asked;
  library_name_ = library_name;
  max_reply_ = max_reply;
  members_.clear();
  callers_.clear();
  counts_.clear();
  ids_.clear();
  requests_ = {};
  shared_ = nullptr;
  most_bytes_ = 0;
}

void Run::AddMember(std::uint64_t client, const Member& member) {
  callers_.resize(members_.size());  // As it was, if memory ran out between the next two
  callers_.push_back({client, 0});
  members_.push_back(member);
}

void Run::RemoveLastMember() {
  members_.pop_back();
  callers_.pop_back();
}

bool Run::Asks(const QuestionCommand& asked) const {
  return asked.library == asked_.library && asked.question == asked_.question && asked.form == asked_.form &&
         (asked.ids_word == 0) == (asked_.ids_word == 0);
}

std::size_t Run::MostBytes(const Command& command, const QuestionCommand& asked, std::string_view records) const {
  const Question::Kind kind = asked.question.kind;
  const std::size_t results = kind == Question::Kind::kBest ? asked.question.k
                              : asked.ids_word != 0         ? command[asked.ids_word].size() / sizeof(std::uint32_t)
                                                            : asked_.library->NextId();
  return records.size() / sizeof(Record) * results *
         (kind == Question::Kind::kScores ? sizeof(std::uint16_t) : sizeof(Result));
}

std::size_t Run::ReplyBytesFor(std::size_t most_bytes) const {
  const bool scores = asked_.question.kind == Question::Kind::kScores;
  if (asked_.form != ReplyForm::kPacked) {
    return most_bytes / (scores ? sizeof(std::uint16_t) : sizeof(Result)) * kTextResultBytes;
  }
  return asked_.question.kind == Question::Kind::kWithin ? most_bytes / 8 : most_bytes;  // Few match, as a rule
}

bool Run::HasRoom(const Command& command, const QuestionCommand& asked, std::string_view records) const {
  return !shared_ && !command.StorageOf(asked.records_word) &&
         most_bytes_ + MostBytes(command, asked, records) <= max_reply_ &&
         requests_.size_bytes() + std::span(ids_).size_bytes() < kMostBytes &&
         (asked.form == ReplyForm::kPacked || ReplyBytes() < kMostTextBytes);
}

void Run::Add(const Command& command, const QuestionCommand& asked, std::string_view records) {
  const std::size_t bytes = MostBytes(command, asked, records);
  if (bytes > max_reply_ && asked.question.kind != Question::Kind::kWithin) throw ReplyTooLarge(max_reply_);
  const std::size_t before = requests_.size();
  const std::size_t count = records.size() / sizeof(Record);

  // If memory runs out before the count is added, the run is as it was: what lies past `requests_` is never used.
  if (asked.ids_word != 0 && count > 0) {
    const std::string_view ids = command[asked.ids_word];
    const Shortlists::Range range{static_cast<std::uint32_t>(ids_.size()),
                                  static_cast<std::uint32_t>(ids.size() / sizeof(std::uint32_t))};
    ids_.resize(std::size_t{range.first} + range.count);
    if (range.count > 0) std::memcpy(&ids_[range.first], ids.data(), ids.size());
    ranges_.resize(before);
    ranges_.resize(before + count, range);
  }
  if (asked.form == ReplyForm::kPacked && before == 0) shared_ = command.StorageOf(asked.records_word);
  if (!shared_ && count > 0) {
    if (copied_.size() == before) copied_.emplace_back();  // Much quicker than resizing by one
    if (copied_.size() < before + count) copied_.resize(before + count);
    std::memcpy(&copied_[before], records.data(), records.size());
    requests_ = {copied_.data(), before};
  }
  counts_.push_back(static_cast<std::uint32_t>(count));
  requests_ = {shared_ ? reinterpret_cast<const Record*>(records.data()) : copied_.data(), before + count};
  most_bytes_ += bytes;
  callers_.back().requests += count;
  ++members_.back().commands;
  members_.back().reply_bytes += ReplyBytesFor(bytes);
}

Finished Run::FinishedBy(std::size_t member, std::chrono::nanoseconds elapsed) const {
  const auto [client, records] = callers_[member];
  return {client, members_[member].name, library_name_, members_[member].commands, records, elapsed};
}

Job Run::MakeJob() const {
  // A run of several clients takes its own turns, lest it wait behind the other jobs of one of them.
  std::uint64_t client = callers_.front().client;
  if (std::ranges::any_of(callers_, [&](const Job::Caller& caller) { return caller.client != client; })) {
    client = std::uint64_t{1} << 63U | reinterpret_cast<std::uintptr_t>(this);
  }
  Job job{.library = asked_.library,
          .question = asked_.question,
          .requests = requests_,
          .storage = shared_from_this(),
          .max_bytes = max_reply_,
          .library_name = library_name_,
          .callers = callers_,
          .client = client};
  if (asked_.ids_word != 0) job.shortlists = Shortlists{ids_, std::span(ranges_).first(requests_.size())};
  return job;
}

}  // namespace glyphd
