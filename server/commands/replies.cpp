#include "server/commands/replies.h"

#include <algorithm>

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

class RunWriter {
 public:
  explicit RunWriter(const Run& run) : run_(run), library_(*run.asked_.library), out_(run.protocol_) {}

  [[nodiscard]] bool Slow(const Answers& answers) const {
    if (run_.asked_.question.kind != Question::Kind::kWithin) {
      return run_.asked_.form != ReplyForm::kPacked && run_.ReplyBytes() > kQuickBytes;
    }
    std::size_t bytes = 0;
    for (auto list = answers.lists.begin(); list != answers.lists.end() && bytes <= kQuickBytes; ++list) {
      bytes += (list->size() + 1) * sizeof(Result);
    }
    return bytes > kQuickBytes;
  }

  std::vector<ReplyBlock> WriteErrors(const Error& error, Telemetry& telemetry) {
    for (std::size_t command = 0; command < run_.Commands(); ++command) out_.Failure(error);
    telemetry.RecordError(error.Kind(), run_.Commands());
    return {ReplyBlock::TakeFrom(out_)};
  }

  std::vector<ReplyBlock> WriteAnswers(Answers answers, Telemetry& telemetry) {
    answers_ = std::make_shared<Answers>(std::move(answers));
    out_.Reserve(16 * run_.Commands());
    for (std::size_t first = 0; const std::uint32_t count : run_.counts_) {
      const std::size_t start = out_.Size();
      const bool packed = run_.asked_.form == ReplyForm::kPacked;
      stop_ = start + run_.max_reply_;
      packed ? WritePacked(first, count) : WriteText(first, count);
      first += count;
      // Packed answers were measured, without their framing, as they were made.
      if (packed || out_.Size() <= stop_) continue;
      out_.Truncate(start);
      out_.Failure(ReplyTooLarge(run_.max_reply_));
      telemetry.RecordError(ErrorKind::kLimit);
    }
    blocks_.push_back(ReplyBlock::TakeFrom(out_));
    return std::move(blocks_);
  }

 private:
  [[nodiscard]] std::span<const Result> Rows(std::size_t first, std::size_t count) const {
    return std::span(answers_->results).subspan(first * run_.asked_.question.k, count * run_.asked_.question.k);
  }

  [[nodiscard]] std::span<const std::uint16_t> Scores(std::size_t first, std::size_t count) const {
    const auto start = [this](std::size_t row) {
      return answers_->scores.data() +
             (row < answers_->row_starts.size() ? answers_->row_starts[row] : answers_->scores.size());
    };
    return {start(first), start(first + count)};
  }

  template <typename Value, typename Owner>
  void WriteBulk(std::span<const Value> values, const Owner& owner) {
    if (values.size_bytes() < kWorthSharing) return out_.Packed(values);
    out_.StartBulk(values.size_bytes());
    blocks_.push_back(ReplyBlock::TakeFrom(out_));
    blocks_.push_back({owner(), {reinterpret_cast<const char*>(values.data()), values.size_bytes()}});
    out_.EndBulk();
  }

  void WritePacked(std::size_t first, std::size_t count) {
    const auto whole = [this] { return answers_; };
    if (run_.asked_.question.kind == Question::Kind::kBest) return WriteBulk(Rows(first, count), whole);
    if (run_.asked_.question.kind == Question::Kind::kScores) return WriteBulk(Scores(first, count), whole);
    out_.Array(count);
    for (std::vector<Result>& answer : std::span(answers_->lists).subspan(first, count)) {
      std::vector<Result> list = std::move(answer);  // Freed as soon as it is written or sent
      WriteBulk<Result>(list, [&list] { return std::make_shared<std::vector<Result>>(std::move(list)); });
      if (out_.Size() > kQuickBytes) blocks_.push_back(ReplyBlock::TakeFrom(out_));
    }
  }

  // It may stop early once the reply is too large.
  void WriteText(std::size_t first, std::size_t count) {
    if (run_.asked_.form == ReplyForm::kMatch) return WriteMatch(Rows(first, 1));
    const Question::Kind kind = run_.asked_.question.kind;
    out_.Array(count);
    for (std::size_t request = first; request < first + count && out_.Size() <= stop_; ++request) {
      if (run_.asked_.form == ReplyForm::kTextBest) {
        WriteTextResult(out_, answers_->results[request], library_.AllLabels());
      } else if (kind == Question::Kind::kScores) {
        WriteTextRow(request);
      } else {
        WriteTextList(kind == Question::Kind::kBest ? Rows(request, 1) : answers_->lists[request]);
      }
    }
  }

  void WriteTextList(std::span<const Result> results) {
    const std::size_t matches = std::ranges::count_if(results, &Result::Matched);
    out_.Array(matches);
    for (std::size_t match = 0; match < matches && out_.Size() <= stop_; ++match) {
      WriteTextResult(out_, results[match], library_.AllLabels());
    }
  }

  void WriteTextRow(std::size_t request) {
    const std::span<const std::uint16_t> row = Scores(request, 1);
    out_.Array(row.size());
    for (std::uint32_t column = 0; column < row.size() && out_.Size() <= stop_; ++column) {
      const std::uint32_t id = run_.asked_.ids_word != 0 ? run_.ids_[run_.ranges_[request].first + column] : column;
      out_.Array(3);
      out_.Integer(id);
      out_.Integer(row[column]);
      library_.Find(id) != nullptr ? out_.Bulk(library_.Label(id)) : out_.Null();
    }
  }

  void WriteMatch(std::span<const Result> pair) {
    const auto label_and_score = [this](const Result& result, std::string_view label, std::string_view score) {
      out_.Bulk(label);
      result.Matched() ? out_.Bulk(library_.Label(result.id)) : out_.Null();
      out_.Bulk(score);
      result.Matched() ? out_.Integer(result.score) : out_.Null();
    };
    out_.Map(5);
    out_.Bulk("id");
    pair[0].Matched() ? out_.Integer(pair[0].id) : out_.Null();
    label_and_score(pair[0], "label", "score");
    label_and_score(pair[1], "rival_label", "rival_score");
  }

  const Run& run_;
  const Snapshot& library_;
  std::shared_ptr<Answers> answers_;
  ReplyWriter out_;
  std::vector<ReplyBlock> blocks_;
  std::size_t stop_ = 0;
};

bool SlowToWrite(const Run& run, const Job::Outcome& outcome) {
  const auto* answers = std::get_if<Answers>(&outcome);
  return answers != nullptr && RunWriter(run).Slow(*answers);
}

std::vector<ReplyBlock> WriteReplies(const Run& run, Job::Outcome outcome, Telemetry& telemetry) {
  if (const auto* error = std::get_if<Error>(&outcome)) return RunWriter(run).WriteErrors(*error, telemetry);
  try {
    return RunWriter(run).WriteAnswers(std::get<Answers>(std::move(outcome)), telemetry);
  } catch (const std::bad_alloc&) {
    return RunWriter(run).WriteErrors(kOutOfMemory, telemetry);
  }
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
