// Turns chunks of glyphs into their answers, in order, with several commands in flight.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <variant>

#include "client/tables/answers.h"
#include "glyphd/client.h"

namespace glyphd::ctl {

class AnswerStream {
 public:
  // `deliver` is called from Ask and Finish.
  AnswerStream(client::Channel& channel, const Job& job, std::size_t most_in_flight,
               std::function<void(const Answers&)> deliver);

  // Waits only where too much is in flight.
  void Ask(Chunk chunk);
  void Finish();

 private:
  using Reply = std::variant<std::future<std::vector<Result>>, std::future<std::vector<std::vector<Result>>>,
                             std::future<std::vector<std::uint16_t>>>;
  struct Pending {
    Chunk chunk;
    Reply reply;
  };

  Pending Send(Chunk chunk);
  void Receive(Pending pending);
  void ReceiveOldest();
  void Store(std::vector<Result> results, Answers& answers) const;
  static void Store(const std::vector<std::vector<Result>>& lists, Answers& answers);
  void Store(std::vector<std::uint16_t> scores, Answers& answers) const;

  client::Channel& channel_;
  const Job& job_;
  std::size_t most_in_flight_;  // Records
  std::function<void(const Answers&)> deliver_;
  std::deque<Pending> pending_;
  std::size_t pending_records_ = 0;
};

}  // namespace glyphd::ctl
