#include "client/ctl/answer_stream.h"

#include <algorithm>

namespace glyphd::ctl {
namespace {

constexpr std::size_t kMostCommandsInFlight = 256;

void RequireSize(std::size_t got, std::size_t asked) {
  if (got != asked) throw Error(ErrorKind::kInvalid, "the daemon's reply does not have an answer for every record");
}

// The best of each row of SCORES, where a score below the bound is a match.
std::vector<Result> BestOfRows(const Answers& answers, std::span<const std::uint32_t> columns) {
  std::vector<Result> results(answers.size());
  for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
    Result& best = results[glyph];
    best.score = answers.chunk.records[glyph].bound;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const Result each{.id = columns[column], .score = answers.scores[glyph * columns.size() + column]};
      if (each.score < best.score || (each.score == best.score && best.Matched() && each.id < best.id)) best = each;
    }
  }
  return results;
}

}  // namespace

AnswerStream::AnswerStream(client::Channel& channel, const Job& job, std::size_t most_in_flight,
                           std::function<void(const Answers&)> deliver)
    : channel_(channel), job_(job), most_in_flight_(most_in_flight), deliver_(std::move(deliver)) {}

void AnswerStream::Ask(Chunk chunk) {
  const auto arrived = [](const auto& reply) {
    return reply.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  pending_records_ += chunk.records.size();
  pending_.push_back(Send(std::move(chunk)));
  while (!pending_.empty() && (pending_.size() > kMostCommandsInFlight || pending_records_ > most_in_flight_ ||
                               std::visit(arrived, pending_.front().reply))) {
    ReceiveOldest();
  }
}

void AnswerStream::Finish() {
  while (!pending_.empty()) ReceiveOldest();
}

AnswerStream::Pending AnswerStream::Send(Chunk chunk) {
  const std::span<const Record> records = chunk.records;
  const client::Filter& filter = job_.filter;
  Reply reply;
  switch (job_.mode) {
    case Mode::kBest:
    case Mode::kTop:
      reply =
          channel_.Send(job_.k == 1 ? client::Score(job_.library, records, filter)
                                    : client::Top(job_.library, job_.k, records, job_.distinct, filter, job_.margin));
      break;
    case Mode::kWithin:
      reply = channel_.Send(client::Within(job_.library, records, filter));
      break;
    case Mode::kScores:
      reply = channel_.Send(client::Scores(job_.library, records, filter));
      break;
    case Mode::kLearn:
      reply = channel_.Send(client::Learn(job_.library, records, chunk.labels));
      break;
  }
  return {std::move(chunk), std::move(reply)};
}

void AnswerStream::ReceiveOldest() {
  Pending oldest = std::move(pending_.front());
  pending_.pop_front();
  pending_records_ -= oldest.chunk.records.size();
  Receive(std::move(oldest));
}

void AnswerStream::Receive(Pending pending) {
  Answers answers{.chunk = std::move(pending.chunk)};
  try {
    std::visit([&](auto& reply) { Store(reply.get(), answers); }, pending.reply);
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kLimit || job_.mode == Mode::kLearn || answers.size() == 1) throw;
    // The reply would be too large: ask for each half.
    Chunk second_half = SplitOff(answers.chunk, answers.size() / 2);
    Receive(Send(std::move(answers.chunk)));
    Receive(Send(std::move(second_half)));
    return;
  }
  deliver_(answers);
}

void AnswerStream::Store(std::vector<Result> results, Answers& answers) const {
  RequireSize(results.size(), answers.size() * job_.k);
  answers.results = std::move(results);
  answers.each = job_.k;
}

void AnswerStream::Store(const std::vector<std::vector<Result>>& lists, Answers& answers) {
  RequireSize(lists.size(), answers.size());
  for (const std::vector<Result>& list : lists) {
    answers.results.insert(answers.results.end(), list.begin(), list.end());
    answers.ends.push_back(answers.results.size());
  }
}

void AnswerStream::Store(std::vector<std::uint16_t> scores, Answers& answers) const {
  const std::size_t columns = job_.columns.size();
  const std::size_t given = scores.size() / std::max<std::size_t>(answers.size(), 1);
  RequireSize(scores.size(), answers.size() * (job_.filter.ids ? columns : given));
  if (given == columns) {
    answers.scores = std::move(scores);
  } else {
    // Copies with one fingerprint can differ in their next id, but only by ids that were removed, which match nothing.
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      std::copy_n(scores.data() + glyph * given, std::min(given, columns), std::back_inserter(answers.scores));
      answers.scores.resize((glyph + 1) * columns, answers.chunk.records[glyph].bound);
    }
  }
  answers.results = BestOfRows(answers, job_.columns);
}

}  // namespace glyphd::ctl
