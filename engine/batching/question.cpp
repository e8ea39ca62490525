#include "engine/batching/question.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "glyphd/error.h"

namespace glyphd {
namespace {

// The same shortlists without their repeated ids.
class UniqueShortlists {
 public:
  explicit UniqueShortlists(const Shortlists* given) : given_(given) {
    if (given == nullptr) return;
    const Shortlists::Range* previous = nullptr;
    for (const Shortlists::Range& range : given->ranges) {
      if (previous != nullptr && range.first == previous->first && range.count == previous->count) {
        ranges_.push_back(ranges_.back());
        continue;
      }
      previous = &range;
      const auto start = static_cast<std::uint32_t>(ids_.size());
      const auto listed = given->ids.subspan(range.first, range.count);
      ids_.insert(ids_.end(), listed.begin(), listed.end());
      std::sort(ids_.begin() + start, ids_.end());
      ids_.erase(std::unique(ids_.begin() + start, ids_.end()), ids_.end());
      ranges_.push_back({start, static_cast<std::uint32_t>(ids_.size() - start)});
    }
    view_ = {ids_, ranges_};
  }

  [[nodiscard]] const Shortlists* Get() const { return given_ != nullptr ? &view_ : nullptr; }

 private:
  const Shortlists* given_;
  std::vector<std::uint32_t> ids_;
  std::vector<Shortlists::Range> ranges_;
  Shortlists view_;
};

// One question being put to each part of a library in turn.
class Inquiry {
 public:
  Inquiry(Backend& backend, const Snapshot& library, const Question& question, std::span<const Record> requests,
          const Shortlists* shortlists, Work& work, std::size_t max_bytes)
      : backend_(backend),
        library_(library),
        question_(question),
        requests_(requests),
        shortlists_(shortlists),
        work_(work),
        max_bytes_(max_bytes) {}

  Answers Best() {
    const std::uint32_t k = question_.k;
    if (k < 1 || k > kMaxTop) throw Error(ErrorKind::kInvalid, fmt::format("k must be from 1 to {}", kMaxTop));
    CheckSize(requests_.size() * k * sizeof(Result));
    Answers answers;
    answers.results.resize(requests_.size() * k);
    const std::span results(answers.results);
    if (library_.Parts().empty() || requests_.empty()) {
      for (std::size_t slot = 0; slot < results.size(); ++slot) results[slot].score = requests_[slot / k].bound;
      return answers;
    }
    BestOf(library_.Parts().front(), requests_, results);

    // Later parts hold higher ids, so only a score below the k-th so far can count: that is their bound.
    std::vector<Record> tightened;
    std::vector<Result> later;
    for (const Part& part : std::span(library_.Parts()).subspan(1)) {
      if (tightened.empty()) tightened.assign(requests_.begin(), requests_.end());
      later.resize(results.size());
      for (std::size_t row = 0; row < tightened.size(); ++row) tightened[row].bound = results[row * k + k - 1].score;
      BestOf(part, tightened, later);
      for (std::size_t slot = 0; slot < later.size(); ++slot) {
        if (later[slot].Matched()) Insert(results.subspan(slot - slot % k, k), later[slot]);
      }
    }
    return answers;
  }

  Answers Within() {
    const std::size_t max_results = max_bytes_ / sizeof(Result);
    const UniqueShortlists unique(shortlists_);
    std::vector<Match> matches;
    if (!Collect(0, requests_.size(), unique.Get(), max_results, matches)) throw TooLarge();

    Answers answers;
    answers.ends.resize(requests_.size());
    for (const Match& match : matches) ++answers.ends[match.request];
    std::exclusive_scan(answers.ends.begin(), answers.ends.end(), answers.ends.begin(), std::size_t{0});
    answers.results.resize(matches.size());
    for (const Match& match : matches) {
      answers.results[answers.ends[match.request]++] = {match.id, static_cast<std::uint16_t>(match.score)};
    }
    auto first = answers.results.begin();
    for (const std::size_t end : answers.ends) {
      const auto last = answers.results.begin() + static_cast<std::ptrdiff_t>(end);
      std::ranges::sort(first, last, {},
                        [](const Result& result) { return std::uint64_t{result.score} << 32U | result.id; });
      first = last;
    }
    return answers;
  }

  Answers Scores() {
    Answers answers;
    std::size_t total = 0;
    for (std::size_t row = 0; row < requests_.size(); ++row) {
      answers.ends.push_back(total += shortlists_ != nullptr ? shortlists_->ranges[row].count : library_.NextId());
    }
    CheckSize(total * sizeof(std::uint16_t));
    answers.scores.resize(total);

    // A few rows at a time, since a match takes six times the room of a score.
    constexpr std::size_t kScoresPerSlice = 1 << 20;
    std::vector<Match> matches;
    for (std::size_t first = 0, last = 0; first < requests_.size(); first = last) {
      const std::size_t start = first == 0 ? 0 : answers.ends[first - 1];
      for (++last; last < requests_.size() && answers.ends[last] - start <= kScoresPerSlice;) ++last;
      matches.clear();
      Collect(first, last - first, shortlists_, std::numeric_limits<std::size_t>::max(), matches);
      FillRows(first, last, matches, std::span(answers.scores).subspan(start));
    }
    return answers;
  }

 private:
  [[nodiscard]] Error TooLarge() const {
    return {ErrorKind::kLimit,
            fmt::format("the reply would pass {} bytes; send fewer records or a tighter bound", max_bytes_)};
  }

  void CheckSize(std::size_t bytes) const {
    if (bytes > max_bytes_) throw TooLarge();
  }

  Scan ScanOf(const Part& part, std::span<const Record> requests, const Shortlists* shortlists) const {
    const Column* eligible = question_.labelled ? &part.Labelled(library_.AllLabels()) : part.Present();
    return {library_.GetModel(), part.GetSegment(), requests, eligible, shortlists};
  }

  void BestOf(const Part& part, std::span<const Record> requests, std::span<Result> results) {
    const Column* groups = question_.distinct && question_.k > 1 ? &part.Groups(library_.AllLabels()) : nullptr;
    backend_.Best(ScanOf(part, requests, shortlists_), {question_.k, groups}, results, work_);
  }

  // `result` has a higher id than any in `row`. It pushes out the last, or under DISTINCT a worse one with its label.
  void Insert(std::span<Result> row, const Result& result) const {
    auto slot = row.end() - 1;
    if (const std::string_view label = question_.distinct ? library_.Label(result.id) : ""; !label.empty()) {
      slot = std::find_if(row.begin(), slot, [&](const Result& kept) { return library_.Label(kept.id) == label; });
    }
    if (result.score >= slot->score) return;
    for (; slot != row.begin() && result.score < (slot - 1)->score; --slot) *slot = *(slot - 1);
    *slot = result;
  }

  bool Collect(std::size_t first, std::size_t count, const Shortlists* shortlists, std::size_t max_matches,
               std::vector<Match>& matches) {
    Shortlists slice;
    if (shortlists != nullptr) slice = {shortlists->ids, shortlists->ranges.subspan(first, count)};
    return count == 0 || std::ranges::all_of(library_.Parts(), [&](const Part& part) {
             const Scan scan = ScanOf(part, requests_.subspan(first, count), shortlists != nullptr ? &slice : nullptr);
             return backend_.Below(scan, max_matches, matches, work_);
           });
  }

  void FillRows(std::size_t first, std::size_t last, std::vector<Match>& matches,
                std::span<std::uint16_t> scores) const {
    if (shortlists_ == nullptr) {
      const std::size_t columns = library_.NextId();
      for (std::size_t row = first; row < last; ++row) {
        std::ranges::fill(scores.subspan((row - first) * columns, columns), requests_[row].bound);
      }
      for (const Match& match : matches) scores[match.request * columns + match.id] = match.score;
      return;
    }
    const auto place = [](const Match& match) { return std::uint64_t{match.request} << 32U | match.id; };
    std::ranges::sort(matches, {}, place);
    auto next = scores.begin();
    for (std::uint32_t row = 0; row < last - first; ++row) {
      const auto own = std::ranges::equal_range(matches, row, {}, &Match::request);
      for (const std::uint32_t id : shortlists_->For(first + row)) {
        const auto found = std::ranges::lower_bound(own.begin(), own.end(), id, {}, &Match::id);
        *next++ = found != own.end() && found->id == id ? found->score : requests_[first + row].bound;
      }
    }
  }

  Backend& backend_;
  const Snapshot& library_;
  const Question& question_;
  std::span<const Record> requests_;
  const Shortlists* shortlists_;
  Work& work_;
  std::size_t max_bytes_;
};

}  // namespace

Answers Answer(Backend& backend, const Snapshot& library, const Question& question, std::span<const Record> requests,
               const Shortlists* shortlists, Work& work, std::size_t max_bytes) {
  Inquiry inquiry(backend, library, question, requests, shortlists, work, max_bytes);
  if (question.kind == Question::Kind::kBest) return inquiry.Best();
  return question.kind == Question::Kind::kWithin ? inquiry.Within() : inquiry.Scores();
}

}  // namespace glyphd
