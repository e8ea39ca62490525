#include "engine/batching/progress.h"

#include <algorithm>
#include <new>
#include <string>

namespace glyphd {
namespace {

std::size_t BytesOf(const Answers& answers) {
  return answers.results.size() * sizeof(Result) + answers.scores.size() * sizeof(std::uint16_t);
}

// 0 for WITHIN, whose size only scoring tells.
std::size_t ForeseenBytes(const Job& job) {
  if (job.question.kind == Question::Kind::kBest) return job.requests.size() * job.question.k * sizeof(Result);
  if (job.question.kind == Question::Kind::kWithin) return 0;
  std::size_t columns = job.shortlist_ranges.empty() ? job.requests.size() * job.library->NextId() : 0;
  for (const Shortlists::Range range : job.shortlist_ranges) columns += range.count;
  return columns * sizeof(std::uint16_t);
}

Error TooLarge(const Job& job) {
  return {ErrorKind::kLimit, "the answer would be larger than " + std::to_string(job.max_bytes) +
                                 " bytes: send fewer records at a time, or ask for fewer matches"};
}

Job::Outcome AnswerRun(Backend& backend, const Job& job, std::size_t first, std::size_t count, std::size_t max_bytes,
                       Work& work) {
  try {
    Shortlists shortlists{job.shortlist_ids, job.shortlist_ranges};
    const bool shortlisted = !job.shortlist_ranges.empty();
    if (shortlisted) shortlists.ranges = shortlists.ranges.subspan(first, count);
    return Answer(backend, *job.library, job.question, std::span(job.requests).subspan(first, count),
                  shortlisted ? &shortlists : nullptr, work, max_bytes);
  } catch (const Error& error) {
    return error.Kind() == ErrorKind::kLimit ? TooLarge(job) : error;
  } catch (const std::bad_alloc&) {
    return Error(ErrorKind::kBusy, "not enough memory for the answer: send fewer records at a time");
  }
}

// Gives a job the answers to its portion, which start at request `first` of `answers`.
void Deal(const Answers& answers, std::size_t first, const Portion& portion) {
  Progress& progress = *portion.progress;
  const Question& question = progress.job.question;
  const auto append = [&](auto& to, const auto& from) {
    const bool ragged = question.kind != Question::Kind::kBest;
    const auto start = [&](std::size_t request) {
      return ragged && request > 0 ? answers.ends[request - 1] : request * question.k;
    };
    if (!ragged) to.reserve(progress.job.requests.size() * question.k);
    for (std::size_t request = first; ragged && request < first + portion.count; ++request) {
      progress.answers.ends.push_back(to.size() + answers.ends[request] - start(first));
    }
    to.insert(to.end(), from.begin() + start(first), from.begin() + start(first + portion.count));
  };
  if (question.kind == Question::Kind::kScores) {
    append(progress.answers.scores, answers.scores);
  } else {
    append(progress.answers.results, answers.results);
  }
  progress.answered += portion.count;
  if (BytesOf(progress.answers) > progress.job.max_bytes) progress.error = TooLarge(progress.job);
}

void ScoreAlone(Backend& backend, const Portion& portion, Work& work) {
  Progress& progress = *portion.progress;
  const std::size_t room = progress.job.max_bytes - BytesOf(progress.answers);
  Job::Outcome outcome = AnswerRun(backend, progress.job, progress.answered, portion.count, room, work);
  if (const Error* error = std::get_if<Error>(&outcome)) {
    progress.error = *error;
  } else if (portion.count == progress.job.requests.size()) {
    progress.answers = std::get<Answers>(std::move(outcome));
    progress.answered = portion.count;
  } else {
    Deal(std::get<Answers>(outcome), 0, portion);
  }
}

}  // namespace

Job::Outcome AnswerJob(Backend& backend, const Job& job, Work& work) {
  return AnswerRun(backend, job, 0, job.requests.size(), job.max_bytes, work);
}

void BatchScorer::Score(Backend& backend, std::span<const Portion> portions, Work& work) {
  std::vector<Portion> sound;
  for (const Portion& portion : portions) {
    Progress& progress = *portion.progress;
    if (progress.answered == 0 && ForeseenBytes(progress.job) > progress.job.max_bytes) {
      progress.error = TooLarge(progress.job);
    } else if (portion.count > 0) {
      sound.push_back(portion);
    }
  }
  try {
    if (sound.size() == 1) ScoreAlone(backend, sound.front(), work);
    if (sound.size() > 1) ScoreTogether(backend, sound, work);
  } catch (const std::exception& failure) {
    for (const Portion& portion : sound) {
      portion.progress->error = Error(ErrorKind::kBusy, std::string("scoring failed: ") + failure.what());
    }
  }
}

void BatchScorer::ScoreTogether(Backend& backend, std::span<const Portion> portions, Work& work) {
  requests_.clear();
  ids_.clear();
  ranges_.clear();
  std::size_t max_bytes = 0;  // A batch takes no more memory than its largest job may
  for (const auto& [progress, count] : portions) {
    const Job& job = progress->job;
    const auto requests = std::span(job.requests).subspan(progress->answered, count);
    requests_.insert(requests_.end(), requests.begin(), requests.end());
    max_bytes = std::max(max_bytes, job.max_bytes);
    if (job.shortlist_ranges.empty()) continue;

    const auto ranges = std::span(job.shortlist_ranges).subspan(progress->answered, count);
    std::uint32_t begin = ranges.front().first;
    std::uint32_t end = begin;
    for (const Shortlists::Range range : ranges) {
      begin = std::min(begin, range.first);
      end = std::max(end, range.first + range.count);
    }
    const auto base = static_cast<std::uint32_t>(ids_.size());
    for (const Shortlists::Range range : ranges) ranges_.push_back({base + range.first - begin, range.count});
    ids_.insert(ids_.end(), job.shortlist_ids.begin() + begin, job.shortlist_ids.begin() + end);
  }

  const Job& any = portions.front().progress->job;
  const Shortlists shortlists{ids_, ranges_};
  Answers answers;
  try {
    answers = Answer(backend, *any.library, any.question, requests_, ranges_.empty() ? nullptr : &shortlists, work,
                     max_bytes);
  } catch (const Error&) {
    // Halving finds the job at fault, and leaves the others in few launches.
    Score(backend, portions.first(portions.size() / 2), work);
    Score(backend, portions.subspan(portions.size() / 2), work);
    return;
  }
  std::size_t first = 0;
  for (const Portion& portion : portions) {
    Deal(answers, first, portion);
    first += portion.count;
  }
}

}  // namespace glyphd
