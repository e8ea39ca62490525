#include "engine/batching/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace glyphd {
namespace {

using Kind = Question::Kind;

constexpr std::uint32_t kWindowIds = 1U << 18U;
constexpr std::size_t kMatchesPerLaunch = 1U << 20U;

// Takes up to 63 evenly spaced values.
std::uint64_t SampledMean(std::size_t first, std::size_t count, const auto& value_at) {
  const std::size_t samples = std::min<std::size_t>(count, 63);
  std::uint64_t sum = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) sum += value_at(first + sample * count / samples);
  return sum / std::max<std::size_t>(samples, 1);
}

// Besides its candidates, a request costs something for each result; and a kept match costs more than a look.
std::uint64_t PairsFor(const Job& job, std::uint64_t candidates) {
  constexpr std::uint64_t kPerResult = 64;
  constexpr std::uint64_t kPerLook = 8;
  const bool sieved = job.question.kind == Kind::kBest && !job.shortlists;
  return kPerResult * job.question.k + candidates * (sieved ? 1 : kPerLook);
}

std::size_t WindowStart(const Progress& progress) { return progress.pass % progress.windows * kWindowIds; }

// What the present pass goes through of a request's shortlist.
Shortlists::Range WindowOf(const Progress& progress, std::size_t request) {
  const Shortlists::Range range = progress.job.shortlists->ranges[request];
  const std::uint32_t skipped = std::min<std::size_t>(range.count, WindowStart(progress));
  return {range.first + skipped, std::min(range.count - skipped, kWindowIds)};
}

bool NeedsGroups(const Question& question) { return question.distinct && question.k > 1; }

std::uint64_t OrderOf(const Result& result) { return std::uint64_t{result.score} << 32U | result.id; }

// `result` pushes out the last of `row`, or a worse one that is the same entry or, under DISTINCT, has the same label.
void InsertInRow(const Job& job, std::span<Result> row, const Result& result) {
  const std::string_view label = job.question.distinct ? job.library->Label(result.id) : "";
  auto slot = std::find_if(row.begin(), row.end() - 1, [&](const Result& kept) {
    return kept.id == result.id || (!label.empty() && job.library->Label(kept.id) == label);
  });
  if (OrderOf(result) >= OrderOf(*slot)) return;
  for (; slot != row.begin() && OrderOf(result) < OrderOf(*(slot - 1)); --slot) *slot = *(slot - 1);
  *slot = result;
}

// Only a score below this can improve on `row`. An equal one can if it has a lower id, which a later part has not.
std::uint16_t BoundAfter(const Progress& progress, std::span<const Result> row) {
  const int last = row.back().score + (progress.windows > 1 && row.back().Matched() ? 1 : 0);
  return std::min(last, row.front().score + progress.job.question.margin + 1);
}

// A long list is sorted a byte at a time, which has no branches to mispredict. Bytes that all share are passed over.
void SortResults(std::span<Result> results) {
  constexpr std::size_t kLongList = 48;
  if (results.size() < kLongList) {
    std::ranges::sort(results, {}, OrderOf);
    return;
  }
  std::uint64_t differing = 0;
  for (const Result& result : results) differing |= OrderOf(result) ^ OrderOf(results.front());
  std::vector<Result> spare(results.size());
  std::span<Result> from = results;
  std::span<Result> to = spare;
  for (unsigned shift = 0; differing >> shift != 0; shift += 8) {
    if ((differing >> shift & 255U) == 0) continue;
    std::array<std::uint32_t, 256> starts{};
    for (const Result& result : from) ++starts[OrderOf(result) >> shift & 255U];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const Result& result : from) to[starts[OrderOf(result) >> shift & 255U]++] = result;
    std::swap(from, to);
  }
  if (from.data() != results.data()) std::ranges::copy(from, results.begin());
}

void AddToList(Progress& progress, std::size_t request, std::span<const Result> found) {
  std::vector<Result>& list = progress.answers.lists[request];
  const std::size_t before = list.size();
  list.reserve(before + found.size());
  const auto middle = list.insert(list.end(), found.begin(), found.end());
  SortResults({middle, list.end()});
  std::ranges::inplace_merge(list, middle, {}, OrderOf);
  list.erase(std::unique(list.begin(), list.end()), list.end());  // A shortlist may repeat an id
  progress.list_bytes += (list.size() - before) * sizeof(Result);
  if (progress.list_bytes > progress.job.max_bytes) progress.error = ReplyTooLarge(progress.job.max_bytes);
}

void AddToRow(Progress& progress, std::size_t request, std::span<Result> found) {
  const Job& job = progress.job;
  std::vector<std::uint16_t>& scores = progress.answers.scores;
  if (progress.pass == 0) {
    progress.answers.row_starts.push_back(scores.size());
    scores.insert(scores.end(), job.shortlists ? job.shortlists->ranges[request].count : job.library->NextId(),
                  job.requests[request].bound);
  }
  const auto row = std::span(scores).subspan(progress.answers.row_starts[request]);
  if (!job.shortlists) {
    for (const Result& result : found) row[result.id] = result.score;
    return;
  }
  std::ranges::sort(found, {}, &Result::id);
  const Shortlists::Range window = WindowOf(progress, request);
  for (std::uint32_t column = 0; column < window.count; ++column) {
    const std::uint32_t id = job.shortlists->ids[window.first + column];
    const auto match = std::ranges::lower_bound(found, id, {}, &Result::id);
    if (match != found.end() && match->id == id) row[WindowStart(progress) + column] = match->score;
  }
}

std::size_t RequestsIn(std::span<const Slice> slices) {
  return std::transform_reduce(slices.begin(), slices.end(), std::size_t{0}, std::plus(), std::mem_fn(&Slice::count));
}

}  // namespace

Error ReplyTooLarge(std::size_t max_bytes) {
  return {ErrorKind::kLimit,
          fmt::format("the reply would pass {} bytes: ask for less at a time, or raise max_reply", max_bytes)};
}

Progress::Progress(Job accepted) : job(std::move(accepted)) {
  const std::size_t count = job.requests.size();
  std::size_t columns = job.shortlists ? 0 : count * job.library->NextId();
  for (const Shortlists::Range range : job.shortlists.value_or(Shortlists()).ranges) {
    columns += range.count;
    windows = std::max<std::size_t>(windows, (std::size_t{range.count} + kWindowIds - 1) / kWindowIds);
  }
  if (count > 0) passes = std::max<std::size_t>(job.library->Parts().size(), 1) * windows;
  const std::size_t results = job.question.kind == Kind::kBest ? count * job.question.k : 0;
  const std::size_t scores = job.question.kind == Kind::kScores ? columns : 0;
  if (results * sizeof(Result) + scores * sizeof(std::uint16_t) > job.max_bytes) {
    error = ReplyTooLarge(job.max_bytes);
    return;
  }
  // This takes address space only: memory follows as the slices are scored.
  answers.results.reserve(results);
  answers.scores.reserve(scores);
  if (job.question.kind == Kind::kWithin) answers.lists.reserve(count);
}

const Part* Progress::CurrentPart() const {
  return job.library->Parts().empty() ? nullptr : &job.library->Parts()[pass / windows];
}

std::uint64_t Progress::PairsEach(std::size_t count) const {
  if (job.shortlists) {
    return PairsFor(job, SampledMean(next, count, [this](std::size_t each) { return WindowOf(*this, each).count; }));
  }
  const std::size_t filled = job.question.kind == Kind::kScores && pass == 0 ? job.library->NextId() : 0;
  return filled + PairsFor(job, CurrentPart() != nullptr ? CurrentPart()->GetSegment().Size() : 0);
}

std::uint32_t Progress::MeanBound(std::size_t count) const {
  return SampledMean(next, count, [this](std::size_t each) { return job.requests[each].bound; });
}

std::uint64_t TotalPairs(const Job& job, const Backend& host) {
  constexpr std::uint64_t kPerEntryPrepared = 512;
  const Snapshot& library = *job.library;
  const std::size_t count = job.requests.size();
  std::uint64_t candidates = job.question.kind == Kind::kScores ? library.NextId() : library.Size();
  if (job.shortlists) {
    candidates = library.Parts().size() *
                 SampledMean(0, count, [&job](std::size_t each) { return job.shortlists->ranges[each].count; });
  }
  std::uint64_t pairs = count * PairsFor(job, candidates);
  for (const Part& part : library.Parts()) {
    if ((job.question.labelled && !part.HasLabelled()) || (NeedsGroups(job.question) && !part.HasGroups()) ||
        !host.Prepared(library.GetModel(), part.GetSegment())) {
      pairs += kPerEntryPrepared * part.GetSegment().Size();
    }
  }
  return pairs;
}

Job::Outcome Progress::TakeOutcome() { return error ? Job::Outcome(*error) : std::move(answers); }

void BatchScorer::Prepare(const Progress& progress) {
  const Part* part = progress.CurrentPart();
  const Labels& labels = progress.job.library->AllLabels();
  if (part != nullptr && progress.job.question.labelled) std::ignore = part->Labelled(labels);
  if (part != nullptr && NeedsGroups(progress.job.question)) std::ignore = part->Groups(labels);
}

bool BatchScorer::Score(Backend& backend, std::span<const Slice> slices, Work& work) {
  const Job& job = slices.front().progress->job;
  const Shortlists shortlists = job.shortlists ? GatherShortlists(slices) : Shortlists();
  std::optional<Scan> scan;
  if (const Part* part = slices.front().progress->CurrentPart()) {
    scan.emplace(Scan{job.library->GetModel(), part->GetSegment(), GatherRequests(slices),
                      job.question.labelled ? &part->Labelled(job.library->AllLabels()) : part->Present(),
                      job.shortlists ? &shortlists : nullptr});
  }
  if (job.question.kind == Kind::kBest) {
    ScoreBest(backend, scan ? &*scan : nullptr, slices, work);
  } else if (!ScoreMatches(backend, scan ? &*scan : nullptr, slices, work)) {
    return false;
  }
  for (const auto& [progress, count] : slices) {
    progress->next = (progress->next + count) % progress->job.requests.size();
    if (progress->next == 0) ++progress->pass;
  }
  return true;
}

void BatchScorer::ScoreWhole(Backend& backend, Progress& progress, Work& work) {
  while (!progress.Finished()) {
    const Slice slice{&progress, std::min(progress.job.requests.size() - progress.next, progress.most_requests)};
    Score(backend, {&slice, 1}, work);
  }
}

std::span<const Record> BatchScorer::GatherRequests(std::span<const Slice> slices) {
  requests_.clear();
  for (const auto& [progress, count] : slices) {
    const auto own = progress->job.requests.subspan(progress->next, count);
    const bool tightens = progress->job.question.kind == Kind::kBest && progress->pass > 0;
    if (slices.size() == 1 && !tightens) return own;
    const auto copy = requests_.insert(requests_.end(), own.begin(), own.end());
    const std::uint32_t k = progress->job.question.k;
    for (std::size_t row = 0; tightens && row < count; ++row) {
      copy[row].bound = BoundAfter(*progress, {&progress->answers.results[(progress->next + row) * k], k});
    }
  }
  return requests_;
}

Shortlists BatchScorer::GatherShortlists(std::span<const Slice> slices) {
  ids_.clear();
  ranges_.clear();
  for (const auto& [progress, count] : slices) {
    const auto ids = progress->job.shortlists->ids;
    std::optional<Shortlists::Range> copied;  // The requests of one command share their list
    for (std::size_t row = 0; row < count; ++row) {
      const Shortlists::Range window = WindowOf(*progress, progress->next + row);
      if (slices.size() == 1) {
        ranges_.push_back(window);
        continue;
      }
      if (!copied || copied->first != window.first || copied->count != window.count) {
        ids_.insert(ids_.end(), ids.begin() + window.first, ids.begin() + window.first + window.count);
        copied = window;
      }
      ranges_.push_back({static_cast<std::uint32_t>(ids_.size() - window.count), window.count});
    }
  }
  return {slices.size() == 1 ? slices.front().progress->job.shortlists->ids : ids_, ranges_};
}

void BatchScorer::ScoreBest(Backend& backend, const Scan* scan, std::span<const Slice> slices, Work& work) {
  Progress& lead = *slices.front().progress;
  const Question& question = lead.job.question;
  const std::uint32_t k = question.k;
  const auto rows_of = [k](const Slice& slice) {
    std::vector<Result>& results = slice.progress->answers.results;
    results.resize(std::max(results.size(), (slice.progress->next + slice.count) * k));
    return std::span(results).subspan(slice.progress->next * k, slice.count * k);
  };
  if (scan == nullptr) {
    for (const Slice& slice : slices) {
      for (std::size_t slot = slice.progress->next * k; Result & result : rows_of(slice)) {
        result.score = slice.progress->job.requests[slot++ / k].bound;
      }
    }
    return;
  }
  const Column* groups = NeedsGroups(question) ? &lead.CurrentPart()->Groups(lead.job.library->AllLabels()) : nullptr;
  const Ranking ranking{k, groups, question.margin};
  if (slices.size() == 1 && lead.pass == 0) return backend.Best(*scan, ranking, rows_of(slices.front()), work);

  results_.resize(scan->requests.size() * k);
  backend.Best(*scan, ranking, results_, work);
  for (std::span<const Result> found = results_; const Slice& slice : slices) {
    const Progress& progress = *slice.progress;
    const std::span<Result> rows = rows_of(slice);
    if (progress.pass == 0) {
      std::ranges::copy(found.first(rows.size()), rows.begin());
    } else {
      for (std::size_t slot = 0; slot < rows.size(); ++slot) {
        if (found[slot].Matched()) InsertInRow(progress.job, rows.subspan(slot - slot % k, k), found[slot]);
      }
      ApplyMargin(progress.job.requests.subspan(progress.next, slice.count), ranking, rows);
    }
    found = found.subspan(rows.size());
  }
}

bool BatchScorer::ScoreMatches(Backend& backend, const Scan* scan, std::span<const Slice> slices, Work& work) {
  const std::size_t requests = RequestsIn(slices);
  const std::size_t room = requests == 1 ? std::numeric_limits<std::uint32_t>::max() : kMatchesPerLaunch;
  matches_.clear();
  const bool whole = scan == nullptr || backend.Below(*scan, room, matches_, work);
  const std::size_t found = whole ? matches_.size() : 2 * room;
  for (const Slice& slice : slices) {
    slice.progress->most_requests = std::max<std::size_t>(1, requests * (kMatchesPerLaunch / 2) / (found + 1));
  }
  if (!whole) return false;

  // A counting sort by request, which leaves ends[r] at the end of request r's matches.
  std::vector<std::uint32_t> ends(requests);
  for (const Match& match : matches_) ++ends[match.request];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  results_.resize(matches_.size());
  for (const Match& match : matches_) {
    results_[ends[match.request]++] = {match.id, static_cast<std::uint16_t>(match.score)};
  }
  for (std::size_t position = 0, start = 0; const auto& [progress, count] : slices) {
    const bool within = progress->job.question.kind == Kind::kWithin;
    if (within && progress->pass == 0) progress->answers.lists.resize(progress->next + count);
    for (std::size_t request = progress->next; request < progress->next + count; ++request) {
      const std::span own(results_.data() + start, results_.data() + ends[position]);
      start = ends[position++];
      if (!within) AddToRow(*progress, request, own);
      if (within && !own.empty() && !progress->error) AddToList(*progress, request, own);
    }
  }
  return true;
}

}  // namespace glyphd
