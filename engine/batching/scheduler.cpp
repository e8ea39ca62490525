#include "engine/batching/scheduler.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <tuple>

#include "engine/batching/batcher.h"
#include "engine/batching/progress.h"

namespace glyphd {
namespace {

// Equal for the jobs of one snapshot that may share a batch.
std::uint32_t QuestionCode(const Job& job) {
  const Question& question = job.question;
  return question.k << 5U | static_cast<std::uint32_t>(question.kind) << 3U | (question.distinct ? 4U : 0U) |
         (question.labelled ? 2U : 0U) | (job.shortlist_ranges.empty() ? 0U : 1U);
}

std::uint64_t PairsEach(const Job& job) {
  const bool every_score = job.question.kind == Question::Kind::kScores;
  return PairsPerRequest(every_score ? job.library->NextId() : job.library->Size(), job.shortlist_ranges,
                         job.question.k, job.question.kind == Question::Kind::kBest);
}

std::size_t QueuedBytes(const Job& job) {
  return sizeof(Progress) + std::span(job.requests).size_bytes() + std::span(job.shortlist_ids).size_bytes() +
         std::span(job.shortlist_ranges).size_bytes();
}

}  // namespace

// The measured paces of one library. They hang on its model, which outlives its snapshots.
struct Paces {
  // The question, the library's order of magnitude, and whether the device scored.
  mutable std::map<std::tuple<std::uint32_t, int, bool>, Batcher::Pace> by_work;
};

// Two threads. One feeds the device, and is blocked during a launch; the other does what cannot wait for that.
class Scheduler::State {
 public:
  using Clock = std::chrono::steady_clock;

  State(Supervisor& backend, const SchedulerOptions& options, std::function<void(const BatchReport&)> report)
      : backend_(backend), report_(std::move(report)), batcher_(options), holds_(options.max_wait.count() > 0) {
    launcher_ = std::thread([this] { Launch(); });
    watcher_ = std::thread([this] { Watch(); });
  }

  ~State() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      batcher_.StopWaiting();
    }
    work_.notify_one();
    launcher_.join();
    watcher_.join();
  }

  std::optional<Job::Outcome> TryNow(const Job& job) {
    if (job.requests.empty()) return Answers{};
    Backend* host = backend_.Host();
    if (host == nullptr || holds_) return std::nullopt;
    const std::uint64_t pairs = job.requests.size() * PairsEach(job);
    const bool small = pairs <= backend_.BreakEven();
    if (!small && !MayJumpQueue(job, pairs)) return std::nullopt;
    BatchReport report{.reason = BatchReport::Reason::kOnTheSpot, .requests = job.requests.size()};
    const auto start = Clock::now();
    Job::Outcome outcome = AnswerJob(*host, job, report.work);
    report.scoring = Clock::now() - start;
    if (!small) next_jump_ = start + 2 * report.scoring;
    if (report_) report_(report);
    return outcome;
  }

  void Submit(Job job) {
    const Batcher::Order order{.lane = {job.library.get(), QuestionCode(job)},
                               .client = job.client,
                               .requests = job.requests.size(),
                               .pairs_each = PairsEach(job),
                               .may_overtake = backend_.Host() != nullptr};
    {
      const std::lock_guard lock(mutex_);
      records_ += job.requests.size();
      bytes_ += QueuedBytes(job);
      jobs_.emplace(batcher_.Add(order, Clock::now()), Progress{std::move(job)});
      UpdateFull();
      UpdateAlarm();
    }
    work_.notify_one();
  }

  [[nodiscard]] bool Full() const { return full_; }
  [[nodiscard]] std::size_t QueuedRecords() const { return records_; }

  void WhenRoom(std::function<void()> wake) {
    std::unique_lock lock(mutex_);
    wakes_.push_back(std::move(wake));
    Retire({}, lock);
  }

  void SetOptions(const SchedulerOptions& options) {
    std::unique_lock lock(mutex_);
    batcher_.SetOptions(options);
    holds_ = options.max_wait.count() > 0;
    work_.notify_one();
    UpdateAlarm();
    Retire({}, lock);
  }

 private:
  // Where a launch fills the processor, each change of thread can cost milliseconds. So a lone job is then scored on
  // the spot even if it takes a while, for at most half of the caller's time.
  [[nodiscard]] bool MayJumpQueue(const Job& job, std::uint64_t pairs) const {
    return long_launch_ && job.requests.size() <= Batcher::kLoneRequests &&
           backend_.PairTime(false) * pairs < std::chrono::milliseconds(1) && Clock::now() >= next_jump_.load();
  }

  void Launch() {
    BatchScorer scorer;
    std::unique_lock lock(mutex_);
    while (!stopping_ || !batcher_.Empty()) {
      Batcher::Pace* pace = nullptr;
      const auto batch = batcher_.TakeReady(Clock::now(), [&](Batcher::Ticket ticket) {
        pace = &PaceOf(jobs_.at(ticket).job);
        return *pace;
      });
      long_launch_ = batch && (long_launch_ || batch->reason == BatchReport::Reason::kFull);
      if (batch) {
        UpdateAlarm();
        Run(*batch, backend_, scorer, pace, lock);
      } else {
        work_.wait_until(lock, batcher_.NextReady());
      }
    }
    drained_ = true;
    alarm_changed_.notify_one();
  }

  void Watch() {
    BatchScorer scorer;
    std::unique_lock lock(mutex_);
    while (!drained_) {
      const auto now = Clock::now();
      if (const auto expired = batcher_.TakeExpired(now)) {
        const std::string waited = std::to_string(batcher_.Options().max_queue_time.count());
        jobs_.at(*expired).error =
            Error(ErrorKind::kBusy, "overloaded: not started after " + waited + " ms in the queue; try again");
        Retire({*expired}, lock);
      } else if (const auto batch = batcher_.TakeOvertaker(now)) {
        Run(*batch, *backend_.Host(), scorer, nullptr, lock);
      } else {
        alarm_ = batcher_.NextAlarm();
        alarm_changed_.wait_until(lock, Batcher::Time(alarm_));
      }
    }
  }

  Batcher::Pace& PaceOf(const Job& job) {
    const Model& model = job.library->GetModel();
    const bool on_device = backend_.OnDevice(model);
    const Paces& paces = model.attachments.Get(paces_key_, [] { return Paces{}; });
    const int magnitude = static_cast<int>(std::bit_width(job.library->Size()));
    return paces.by_work.try_emplace({QuestionCode(job), magnitude, on_device}, backend_.PairTime(on_device))
        .first->second;
  }

  // Scores outside the lock, and corrects `pace` if there is one.
  void Run(const Batcher::Batch& batch, Backend& backend, BatchScorer& scorer, Batcher::Pace* pace,
           std::unique_lock<std::mutex>& lock) {
    BatchReport report{.reason = batch.reason};
    std::vector<Portion> portions;
    std::uint64_t pairs = 0;
    for (const Batcher::Piece& piece : batch.pieces) {
      portions.push_back({&jobs_.at(piece.ticket), piece.count});
      report.requests += piece.count;
      pairs += piece.count * piece.pairs_each;
    }
    const auto telling = batcher_.Options().max_launch / 8;
    lock.unlock();

    const bool building = !backend.Ready(portions.front().progress->job.library->GetModel());
    const auto start = Clock::now();
    scorer.Score(backend, portions, report.work);
    report.queued = start - batch.oldest;
    report.scoring = Clock::now() - start;
    if (report_) report_(report);

    std::vector<Batcher::Ticket> finished;
    bool failed = false;
    for (std::size_t index = 0; index < portions.size(); ++index) {
      if (portions[index].progress->Finished()) finished.push_back(batch.pieces[index].ticket);
      failed = failed || portions[index].progress->error;
    }
    // A short batch is mostly the fixed cost of a launch, and says little about a long one.
    const bool tells = batch.reason == BatchReport::Reason::kFull || report.scoring > telling;
    if (pace != nullptr && tells && !building && !failed && pairs > 0) {
      *pace = Batcher::Pace(report.scoring) / static_cast<double>(pairs);
    }
    lock.lock();
    Retire(finished, lock);
  }

  // Hands over the outcomes of finished jobs and wakes those who wait for room, both outside the lock.
  void Retire(const std::vector<Batcher::Ticket>& tickets, std::unique_lock<std::mutex>& lock) {
    std::vector<Progress> finished;
    for (const Batcher::Ticket ticket : tickets) {
      batcher_.Drop(ticket);
      const Job& job = finished.emplace_back(std::move(jobs_.extract(ticket).mapped())).job;
      records_ -= job.requests.size();
      bytes_ -= QueuedBytes(job);
    }
    UpdateFull();
    std::vector<std::function<void()>> wakes;
    if (!full_) wakes.swap(wakes_);

    lock.unlock();
    for (Progress& each : finished) each.job.done(each.error ? Job::Outcome(*each.error) : std::move(each.answers));
    for (const auto& wake : wakes) wake();
    finished.clear();
    wakes.clear();
    lock.lock();
  }

  void UpdateFull() {
    full_ = records_ >= batcher_.Options().max_queued_records || bytes_ >= batcher_.Options().max_queued_bytes;
  }

  void UpdateAlarm() {
    const auto next = batcher_.NextAlarm();
    if (next >= alarm_) return;
    alarm_ = next;
    alarm_changed_.notify_one();
  }

  Supervisor& backend_;
  const std::function<void(const BatchReport&)> report_;
  const AttachmentKey<Paces> paces_key_;  // Only the launcher touches what it names

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable alarm_changed_;
  Batcher batcher_;
  std::map<Batcher::Ticket, Progress> jobs_;  // A job that is being scored belongs to the thread that scores it
  std::vector<std::function<void()>> wakes_;
  Batcher::Time alarm_ = Batcher::Time::max();
  std::size_t bytes_ = 0;
  bool stopping_ = false;
  bool drained_ = false;

  // Written under the lock, read without it.
  std::atomic<std::size_t> records_ = 0;
  std::atomic<bool> full_ = false;
  std::atomic<bool> long_launch_ = false;  // The device has had no rest since a full batch
  std::atomic<bool> holds_;                // Requests are to wait for company

  std::atomic<Batcher::Time> next_jump_{Batcher::Time::min()};

  std::thread launcher_;
  std::thread watcher_;
};

Scheduler::Scheduler(Supervisor& backend, const SchedulerOptions& options,
                     std::function<void(const BatchReport&)> report)
    : state_(std::make_unique<State>(backend, options, std::move(report))) {}
Scheduler::~Scheduler() = default;

std::optional<Job::Outcome> Scheduler::TryNow(const Job& job) { return state_->TryNow(job); }
void Scheduler::Submit(Job job) { state_->Submit(std::move(job)); }
bool Scheduler::Full() const { return state_->Full(); }
void Scheduler::WhenRoom(std::function<void()> wake) { state_->WhenRoom(std::move(wake)); }
std::size_t Scheduler::QueuedRecords() const { return state_->QueuedRecords(); }
void Scheduler::SetOptions(const SchedulerOptions& options) { state_->SetOptions(options); }

}  // namespace glyphd
