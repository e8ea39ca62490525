#include "server/session/answers.h"

#include <fmt/core.h>

#include <algorithm>

namespace glyphd {
namespace {

// Writes the replies of one job's commands, one after another.
class AnswerWriter {
 public:
  AnswerWriter(ReplyWriter& out, const RunShape& shape, const Answers& answers, const Job* asked)
      : out_(out), shape_(shape), answers_(answers), asked_(asked) {}

  // The reply for the requests from `first` to `last`. It may stop early once `out` has grown past `stop`.
  void Write(std::size_t first, std::size_t last, std::size_t stop) {
    const Question::Kind kind = shape_.question.kind;
    if (shape_.form == ReplyForm::kMatch) return WriteMatch(Results(first, last));
    if (shape_.form == ReplyForm::kPacked && kind == Question::Kind::kBest) return out_.Packed(Results(first, last));
    if (shape_.form == ReplyForm::kPacked && kind == Question::Kind::kScores) return out_.Packed(Scores(first, last));
    out_.Array(last - first);
    for (std::size_t request = first; request < last && out_.Size() <= stop; ++request) {
      if (shape_.form == ReplyForm::kPacked) {
        out_.Packed(Results(request, request + 1));
      } else if (shape_.form == ReplyForm::kTextBest) {
        WriteTextResult(out_, answers_.results[request], shape_.library->AllLabels());
      } else if (kind == Question::Kind::kScores) {
        WriteTextRow(request, stop);
      } else {
        WriteTextList(Results(request, request + 1), stop);
      }
    }
  }

 private:
  [[nodiscard]] std::size_t Start(std::size_t request) const {
    if (shape_.question.kind == Question::Kind::kBest) return request * shape_.question.k;
    return request == 0 ? 0 : answers_.ends[request - 1];
  }
  [[nodiscard]] std::span<const Result> Results(std::size_t first, std::size_t last) const {
    return {answers_.results.data() + Start(first), answers_.results.data() + Start(last)};
  }
  [[nodiscard]] std::span<const std::uint16_t> Scores(std::size_t first, std::size_t last) const {
    return {answers_.scores.data() + Start(first), answers_.scores.data() + Start(last)};
  }

  void WriteTextList(std::span<const Result> results, std::size_t stop) {
    const std::size_t matches = std::ranges::count_if(results, &Result::Matched);
    out_.Array(matches);
    for (std::size_t match = 0; match < matches && out_.Size() <= stop; ++match) {
      WriteTextResult(out_, results[match], shape_.library->AllLabels());
    }
  }

  void WriteTextRow(std::size_t request, std::size_t stop) {
    const std::span<const std::uint16_t> row = Scores(request, request + 1);
    const bool listed = !asked_->shortlist_ranges.empty();
    out_.Array(row.size());
    for (std::uint32_t column = 0; column < row.size() && out_.Size() <= stop; ++column) {
      const std::uint32_t id =
          listed ? asked_->shortlist_ids[asked_->shortlist_ranges[request].first + column] : column;
      out_.Array(3);
      out_.Integer(id);
      out_.Integer(row[column]);
      shape_.library->Find(id) != nullptr ? out_.Bulk(shape_.library->Label(id)) : out_.Null();
    }
  }

  void WriteMatch(std::span<const Result> pair) {
    const auto label_and_score = [this](const Result& result, std::string_view label, std::string_view score) {
      out_.Bulk(label);
      result.Matched() ? out_.Bulk(shape_.library->Label(result.id)) : out_.Null();
      out_.Bulk(score);
      result.Matched() ? out_.Integer(result.score) : out_.Null();
    };
    out_.Map(5);
    out_.Bulk("id");
    pair[0].Matched() ? out_.Integer(pair[0].id) : out_.Null();
    label_and_score(pair[0], "label", "score");
    label_and_score(pair[1], "rival_label", "rival_score");
  }

  ReplyWriter& out_;
  const RunShape& shape_;
  const Answers& answers_;
  const Job* asked_;
};

}  // namespace

Error ReplyTooLarge(std::size_t max_reply) {
  return {ErrorKind::kLimit,
          fmt::format("the reply would pass {} bytes: ask for less at a time, or raise max_reply", max_reply)};
}

void WriteTextResult(ReplyWriter& out, const Result& result, const Labels& labels) {
  out.Array(3);
  result.Matched() ? out.Integer(result.id) : out.Null();
  out.Integer(result.score);
  result.Matched() ? out.Bulk(labels.Get(result.id)) : out.Null();
}

std::size_t WriteAnswers(ReplyWriter& out, const RunShape& shape, std::span<const std::uint32_t> counts,
                         const Answers& answers, const Job* asked, std::size_t max_reply) {
  constexpr std::size_t kFraming = 16;
  out.Reserve(std::span(answers.results).size_bytes() + std::span(answers.scores).size_bytes() +
              kFraming * (counts.size() + answers.ends.size() + 2));
  AnswerWriter writer(out, shape, answers, asked);
  std::size_t first = 0;
  std::size_t refused = 0;
  for (const std::uint32_t count : counts) {
    const std::size_t start = out.Size();
    writer.Write(first, first + count, start + max_reply);
    first += count;
    // Packed answers were measured, without their framing, before they were made.
    if (shape.form != ReplyForm::kPacked && out.Size() - start > max_reply) {
      out.Truncate(start);
      out.Failure(ReplyTooLarge(max_reply));
      ++refused;
    }
  }
  return refused;
}

}  // namespace glyphd
