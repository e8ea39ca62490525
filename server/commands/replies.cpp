#include "server/commands/replies.h"

#include <algorithm>
#include <utility>

#include "engine/model/out_of_memory.h"

namespace glyphd {
namespace {

constexpr std::size_t kWorthSharing = 16 * 1024;
constexpr std::size_t kQuickBytes = 512 * 1024;

// [id, score, label], with nulls for no match.
void WriteTextResult(ReplyWriter& out, const Result& result, const Labels& labels) {
  out.Array(3);
  result.Matched() ? out.Integer(result.id) : out.Null();
  out.Integer(result.score);
  result.Matched() ? out.Bulk(labels.Get(result.id)) : out.Null();
}

}  // namespace

void WriteErrors(ReplyWriter& out, const Error& error, std::size_t commands, Telemetry& telemetry) {
  for (std::size_t command = 0; command < commands; ++command) out.Failure(error);
  telemetry.RecordError(error.Kind(), commands);
}

RunWriter::RunWriter(const Run& run, Job::Outcome outcome, Telemetry& telemetry)
    : run_(run), library_(*run.asked_.library), telemetry_(telemetry) {
  if (const auto* error = std::get_if<Error>(&outcome)) {
    error_ = *error;
  } else {
    error_ = ErrorOf([&] { answers_ = std::make_shared<Answers>(std::get<Answers>(std::move(outcome))); });
  }
}

bool RunWriter::Slow() const {
  if (error_) return false;
  if (run_.asked_.question.kind != Question::Kind::kWithin) {
    return (run_.asked_.form != ReplyForm::kPacked || run_.members_.size() > 1) && run_.ReplyBytes() > kQuickBytes;
  }
  std::size_t bytes = 0;
  for (auto list = answers_->lists.begin(); list != answers_->lists.end() && bytes <= kQuickBytes; ++list) {
    bytes += (list->size() + 1) * sizeof(Result);
  }
  return bytes > kQuickBytes;
}

std::vector<ReplyBlock> RunWriter::WriteNext(ReplyWriter& out) {
  const std::size_t commands = run_.members_[member_].commands;
  const auto counts = std::span(run_.counts_).subspan(std::exchange(command_, command_ + commands), commands);
  std::size_t first = std::exchange(request_, request_ + run_.callers_[member_].requests);
  out.SetProtocol(run_.members_[member_++].protocol);
  out_ = &out;
  const std::optional<Error> error = error_ ? error_ : ErrorOf([&] {
    out.Reserve(16 * commands);
    for (const std::uint32_t count : counts) WriteCommand(std::exchange(first, first + count), count);
  });
  if (error) {
    blocks_.clear();
    out = ReplyWriter(out.GetProtocol());
    WriteErrors(out, *error, commands, telemetry_);
  }
  return std::exchange(blocks_, {});
}

std::vector<ReplyBlock> RunWriter::WriteNext() {
  ReplyWriter out;
  std::vector<ReplyBlock> blocks = WriteNext(out);
  blocks.push_back(ReplyBlock::TakeFrom(out));
  return blocks;
}

void RunWriter::WriteCommand(std::size_t first, std::size_t count) {
  // Packed answers were measured, without their framing, as they were made.
  if (run_.asked_.form == ReplyForm::kPacked) return WritePacked(first, count);
  const std::size_t start = out_->Size();
  stop_ = start + run_.max_reply_;
  WriteText(first, count);
  if (out_->Size() <= stop_) return;
  out_->Truncate(start);
  WriteErrors(*out_, ReplyTooLarge(run_.max_reply_), 1, telemetry_);
}

std::span<const Result> RunWriter::Rows(std::size_t first, std::size_t count) const {
  return std::span(answers_->results).subspan(first * run_.asked_.question.k, count * run_.asked_.question.k);
}

std::span<const std::uint16_t> RunWriter::Scores(std::size_t first, std::size_t count) const {
  const auto start = [this](std::size_t row) {
    return answers_->scores.data() +
           (row < answers_->row_starts.size() ? answers_->row_starts[row] : answers_->scores.size());
  };
  return {start(first), start(first + count)};
}

template <typename Value>
void RunWriter::WriteBulk(std::span<const Value> values, const auto& owner) {
  // A part of answers that are several members' would keep them all alive, and count as only that part.
  const bool own = run_.members_.size() == 1 || run_.asked_.question.kind == Question::Kind::kWithin;
  if (values.size_bytes() < kWorthSharing || !own) return out_->Packed(values);
  out_->StartBulk(values.size_bytes());
  blocks_.push_back(ReplyBlock::TakeFrom(*out_));
  blocks_.push_back({owner(), {reinterpret_cast<const char*>(values.data()), values.size_bytes()}});
  out_->EndBulk();
}

void RunWriter::WritePacked(std::size_t first, std::size_t count) {
  const auto whole = [this] { return answers_; };
  if (run_.asked_.question.kind == Question::Kind::kBest) return WriteBulk(Rows(first, count), whole);
  if (run_.asked_.question.kind == Question::Kind::kScores) return WriteBulk(Scores(first, count), whole);
  out_->Array(count);
  for (std::vector<Result>& answer : std::span(answers_->lists).subspan(first, count)) {
    std::vector<Result> list = std::move(answer);  // Freed as soon as it is written or sent
    WriteBulk<Result>(list, [&list] { return std::make_shared<std::vector<Result>>(std::move(list)); });
    if (out_->Size() > kQuickBytes) blocks_.push_back(ReplyBlock::TakeFrom(*out_));
  }
}

// It may stop early once the reply is too large.
void RunWriter::WriteText(std::size_t first, std::size_t count) {
  if (run_.asked_.form == ReplyForm::kMatch) return WriteMatch(Rows(first, 1));
  const Question::Kind kind = run_.asked_.question.kind;
  out_->Array(count);
  for (std::size_t request = first; request < first + count && out_->Size() <= stop_; ++request) {
    if (run_.asked_.form == ReplyForm::kTextBest) {
      WriteTextResult(*out_, answers_->results[request], library_.AllLabels());
    } else if (kind == Question::Kind::kScores) {
      WriteTextRow(request);
    } else {
      WriteTextList(kind == Question::Kind::kBest ? Rows(request, 1) : answers_->lists[request]);
    }
  }
}

void RunWriter::WriteTextList(std::span<const Result> results) {
  const std::size_t matches = std::ranges::count_if(results, &Result::Matched);
  out_->Array(matches);
  for (std::size_t match = 0; match < matches && out_->Size() <= stop_; ++match) {
    WriteTextResult(*out_, results[match], library_.AllLabels());
  }
}

void RunWriter::WriteTextRow(std::size_t request) {
  const std::span<const std::uint16_t> row = Scores(request, 1);
  out_->Array(row.size());
  for (std::uint32_t column = 0; column < row.size() && out_->Size() <= stop_; ++column) {
    const std::uint32_t id = run_.asked_.ids_word != 0 ? run_.ids_[run_.ranges_[request].first + column] : column;
    out_->Array(3);
    out_->Integer(id);
    out_->Integer(row[column]);
    library_.Find(id) != nullptr ? out_->Bulk(library_.Label(id)) : out_->Null();
  }
}

void RunWriter::WriteMatch(std::span<const Result> pair) {
  const auto label_and_score = [this](const Result& result, std::string_view label, std::string_view score) {
    out_->Bulk(label);
    result.Matched() ? out_->Bulk(library_.Label(result.id)) : out_->Null();
    out_->Bulk(score);
    result.Matched() ? out_->Integer(result.score) : out_->Null();
  };
  out_->Map(5);
  out_->Bulk("id");
  pair[0].Matched() ? out_->Integer(pair[0].id) : out_->Null();
  label_and_score(pair[0], "label", "score");
  label_and_score(pair[1], "rival_label", "rival_score");
}

void WriteChangeReply(ReplyWriter& out, const Change::Outcome& outcome, bool text) {
  if (const auto* number = std::get_if<std::uint64_t>(&outcome)) {
    out.Integer(*number);
  } else if (const auto* error = std::get_if<Error>(&outcome)) {
    out.Failure(*error);
  } else if (const auto* learned = std::get_if<Learned>(&outcome); learned == nullptr) {
    out.Status("OK");
  } else if (text) {
    out.Array(learned->results.size());
    for (const Result& result : learned->results) WriteTextResult(out, result, *learned->labels);
  } else {
    out.Packed<Result>(learned->results);
  }
}

}  // namespace glyphd
