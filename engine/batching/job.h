// A question, the requests that it is asked of, and the answers.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "engine/library/snapshot.h"
#include "engine/scoring/backend.h"
#include "glyphd/error.h"

namespace glyphd {

inline constexpr std::uint32_t kMaxTop = 256;

struct Question {
  enum class Kind { kBest, kWithin, kScores };  // SCORE is kBest with k = 1

  Kind kind = Kind::kBest;
  std::uint32_t k = 1;    // kBest only: 1 to kMaxTop
  bool distinct = false;  // kBest only
  bool labelled = false;
  std::uint16_t margin = kLoosestBound;  // kBest only

  bool operator==(const Question&) const = default;
};

struct Answers {
  std::vector<Result> results;             // kBest: k for each request
  std::vector<std::vector<Result>> lists;  // kWithin: each request's matches
  std::vector<std::uint16_t> scores;       // kScores: each request's row, one after another
  std::vector<std::size_t> row_starts;     // kScores: where each row starts

  bool operator==(const Answers&) const = default;
};

struct Job {
  using Outcome = std::variant<Answers, Error>;
  struct Caller {
    std::uint64_t client;
    std::size_t requests;
  };

  // Calls visit(client, requests) for each caller that has some of the `count` requests from `first` on.
  void ForEachCaller(std::size_t first, std::size_t count, const auto& visit) const {
    if (callers.empty()) visit(client, count);
    for (std::size_t end = 0; const Caller& caller : callers) {
      const std::size_t start = std::max(std::exchange(end, end + caller.requests), first);
      if (start < std::min(end, first + count)) visit(caller.client, std::min(end, first + count) - start);
    }
  }

  std::shared_ptr<const Snapshot> library;
  Question question;
  std::span<const Record> requests;
  std::optional<Shortlists> shortlists;
  std::shared_ptr<const void> storage;  // Keeps all that is borrowed here alive; null if the caller waits instead
  std::size_t max_bytes = std::numeric_limits<std::size_t>::max();  // Of the answers
  std::string_view library_name;
  std::span<const Caller> callers;  // Whose the requests are, in order, for the accounts. Empty: all are `client`'s
  std::uint64_t client = 0;         // Clients take turns
  bool for_change = false;          // A change waits for it, so it is neither held back nor refused as overload
};

// Given an unfinished job, and when it last joined the queue.
using JobVisitor = std::function<void(const Job&, std::chrono::steady_clock::time_point since)>;

// The error for a reply that would pass its limit.
Error ReplyTooLarge(std::size_t max_bytes);

}  // namespace glyphd
