#include "engine/batching/scheduler.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/model/cores.h"
#include "engine/model/out_of_memory.h"

namespace glyphd {
namespace {

// Equal for questions that may share a batch.
std::uint32_t QuestionCode(const Job& job) {
  const Question& question = job.question;
  return std::uint32_t{question.margin} << 14U | question.k << 5U | static_cast<std::uint32_t>(question.kind) << 3U |
         (question.distinct ? 4U : 0U) | (question.labelled ? 2U : 0U) | (job.shortlists ? 1U : 0U);
}

// The model stands for the library, since it outlives the library's versions.
Router::Load LoadOf(const Progress& progress, std::size_t count) {
  return {&progress.job.library->GetModel(), QuestionCode(progress.job), progress.PairsEach(count),
          progress.MeanBound(count)};
}

std::size_t QueuedBytes(const Job& job) {
  const Shortlists shortlists = job.shortlists.value_or(Shortlists());
  return sizeof(Progress) + job.requests.size_bytes() + shortlists.ids.size_bytes() + shortlists.ranges.size_bytes();
}

bool DeviceTakes(DeviceGuard& device, const Progress& progress) {
  const Part* part = progress.CurrentPart();
  return part != nullptr && device.Takes(progress.job.library->GetModel(), part->GetSegment());
}

void AddShares(const Progress& progress, std::size_t count, std::chrono::nanoseconds queued, BatchReport& report) {
  progress.job.ForEachCaller(progress.next, count, [&](std::uint64_t client, std::size_t requests) {
    report.shares.push_back({client, requests, progress.pass == 0, queued});
  });
}

}  // namespace

struct Scheduler::Launch {
  std::vector<Ticket> tickets;
  std::vector<Slice> slices;
  std::size_t requests = 0;
  Router::Load load;
  bool repays = false;  // The device would take it, if it were ready
  Place place = Place::kHost;
  Clock::time_point oldest;
  BatchReport report;
  bool scored = false;
};

Scheduler::Scheduler(Backend& host, DeviceGuard& device, bool always_launch, const BatchOptions& options, Report report)
    : host_(host),
      device_(device),
      always_launch_(always_launch),
      report_(std::move(report)),
      batcher_(options),
      holds_jobs_(options.max_wait.count() > 0) {
  launching_ = std::thread([this] { Serve(Thread::kLaunching); });
  try {
    standby_ = std::thread([this] { Serve(Thread::kStandby); });
  } catch (...) {
    Stop();
    throw;
  }
}

Scheduler::~Scheduler() { Stop(); }

void Scheduler::Stop() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  launching_wake_.notify_one();
  standby_wake_.notify_one();
  if (standby_.joinable()) standby_.join();
  launching_.join();
}

std::optional<Job::Outcome> Scheduler::AskOnTheSpot(Job& job) {
  // Up to this much work takes less time than handing it to another thread.
  constexpr std::uint64_t kTriflePairs = 1U << 14U;
  if (always_launch_ || (holds_jobs_ && !job.for_change)) return std::nullopt;
  const std::uint64_t pairs = TotalPairs(job, host_);
  if (!IsSmall(job.requests.size(), pairs) || (pairs > kTriflePairs && host_.Serial(job.library->GetModel())))
    return std::nullopt;
  // Threads beyond the cores gain more by sharing a batch in the queue.
  const auto leave = [](std::atomic<std::size_t>* threads) { --*threads; };
  const std::unique_ptr<std::atomic<std::size_t>, decltype(leave)> counted(pairs > kTriflePairs ? &on_the_spot_
                                                                                                : nullptr);
  if (counted && on_the_spot_++ >= UsableCores()) return std::nullopt;

  Progress progress(std::move(job));
  if (progress.Finished()) return progress.TakeOutcome();
  thread_local BatchReport report;
  report.reason = progress.job.for_change ? BatchReport::Reason::kLearn : BatchReport::Reason::kOnTheSpot;
  report.library = progress.job.library_name;
  report.shares.clear();
  report.work = {};
  AddShares(progress, progress.job.requests.size(), {}, report);
  const auto start = Clock::now();
  if (records_ > 0) last_on_the_spot_ = start;
  BatchScorer().ScoreWhole(host_, progress, report.work);
  report.scoring = Clock::now() - start;
  if (report_) report_(report);
  return progress.TakeOutcome();
}

Ticket Scheduler::Ask(Job job, Done done) {
  Progress progress(std::move(job));
  if (progress.Finished()) {
    done(progress.TakeOutcome());
    return std::numeric_limits<Ticket>::max();
  }
  const Lock lock(mutex_);
  const Ticket ticket = next_ticket_++;
  Accepted& accepted = jobs_.emplace(ticket, Accepted{std::move(progress), std::move(done)}).first->second;
  records_ += accepted.progress.job.requests.size();
  bytes_ += QueuedBytes(accepted.progress.job);
  Queue(ticket, accepted);
  Notify();
  return ticket;
}

void Scheduler::Defer(Ticket ticket) {
  const Lock lock(mutex_);
  const auto job = jobs_.find(ticket);
  if (job == jobs_.end() || std::exchange(job->second.deferred, true) || job->second.scorer != Thread::kNone) return;
  batcher_.Remove(ticket);
  Queue(ticket, job->second);
  Notify();
}

void Scheduler::Queue(Ticket ticket, Accepted& job) {
  job.queued = Clock::now();
  const Progress& progress = job.progress;
  if (queue_lost_) return;
  try {
    batcher_.Add(ticket, {.lane = {progress.job.library.get(),
                                   std::uint64_t{progress.pass / progress.windows} << 32U | QuestionCode(progress.job)},
                          .client = progress.job.client,
                          .requests = progress.job.requests.size() - progress.next,
                          .deferred = job.deferred && !stopping_,
                          .fresh = !job.started && !progress.job.for_change,
                          .since = job.queued});
  } catch (const std::bad_alloc&) {
    LoseQueue();
  }
}

// Where there is no memory even to keep the queue in order, the next thread to look fails the jobs in it.
void Scheduler::LoseQueue() {
  batcher_.Clear();
  queue_lost_ = true;
  standby_wake_.notify_one();
}

void Scheduler::FailForMemory(Thread scorer, Jobs& finished) {
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    auto& [ticket, job] = *next++;
    if (job.scorer != scorer) continue;
    job.progress.error = kOutOfMemory;
    Retire(ticket, finished);
  }
}

void Scheduler::Cancel(Ticket ticket) {
  Jobs finished;
  {
    const Lock lock(mutex_);
    const auto job = jobs_.find(ticket);
    if (job == jobs_.end()) return;
    job->second.cancelled = true;
    if (job->second.scorer == Thread::kNone) Retire(ticket, finished);
  }
  Deliver(finished);
}

void Scheduler::WhenRoom(std::function<void()> wake) {
  Jobs none;
  {
    const Lock lock(mutex_);
    room_wakes_.push_back(std::move(wake));
  }
  Deliver(none);
}

void Scheduler::ForEachJob(const JobVisitor& visit) {
  const Lock lock(mutex_);
  for (const auto& [ticket, job] : jobs_) visit(job.progress.job, job.queued);
}

void Scheduler::SetOptions(const BatchOptions& options) {
  Jobs none;
  {
    const Lock lock(mutex_);
    batcher_.SetOptions(options);
    holds_jobs_ = options.max_wait.count() > 0;
    Notify();
  }
  Deliver(none);
}

Scheduler::Clock::time_point Scheduler::NextAlarm() const {
  return std::min(batcher_.NextExpiry(), always_launch_ ? Clock::time_point::max() : batcher_.NextOvertaker());
}

void Scheduler::UpdateFull() {
  full_ = records_ >= batcher_.Options().max_queued_records || bytes_ >= batcher_.Options().max_queued_bytes;
}

void Scheduler::Notify() {
  UpdateFull();
  if (!batcher_.Empty() || stopping_) launching_wake_.notify_one();
  if (NextAlarm() >= alarm_ && !stopping_) return;
  alarm_ = NextAlarm();
  standby_wake_.notify_one();
}

void Scheduler::Serve(Thread thread) {
  BatchScorer scorer;
  for (bool serving = true; serving;) {
    Jobs finished;
    try {
      Launch launch;
      serving = WaitForLaunch(thread, launch, finished);
      if (!launch.slices.empty()) {
        Score(launch, scorer);
        Settle(launch, finished);
      }
    } catch (const std::bad_alloc&) {
      scorer = {};
      const Lock lock(mutex_);
      FailForMemory(thread, finished);
      Notify();
    }
    Deliver(finished);
  }
}

// Returns with a launch, or with jobs that have failed; or with false, once the thread is to end.
bool Scheduler::WaitForLaunch(Thread thread, Launch& launch, Jobs& finished) {
  const Lock lock(mutex_);
  const Batcher::SizeOf size_of = [this, thread](Ticket ticket, std::chrono::nanoseconds length)
                                      REQUIRES(mutex_) { return LaunchSize(ticket, thread, length); };
  while (!stopping_ || records_ > 0) {
    const auto now = Clock::now();
    if (std::exchange(queue_lost_, false)) {
      FailForMemory(Thread::kNone, finished);
      return true;
    }
    if (const auto expired = batcher_.TakeExpired(now)) {
      Progress& progress = jobs_.at(*expired).progress;
      Retire(*expired, finished);
      progress.error = kOutOfMemory;  // Unless the message can be made
      progress.error =
          Error(ErrorKind::kBusy, fmt::format("overloaded: not started after {} ms in the queue; try again",
                                              batcher_.Options().max_queue_time.count()));
      return true;
    }
    try {
      std::optional<Batcher::Batch> batch;
      if (thread == Thread::kLaunching) {
        batcher_.ServedElsewhere(last_on_the_spot_);
        // Once stopping, nothing more will come to fill a batch.
        batch = batcher_.TakeReady(stopping_ ? now + batcher_.Options().max_wait : now, size_of);
      } else if (!always_launch_) {
        batch = batcher_.TakeOvertaker(now, size_of);
      }
      if (batch) {
        Plan(thread, *batch, launch);
        Notify();
        return true;
      }
    } catch (const std::bad_alloc&) {
      LoseQueue();
      throw;
    }
    if (thread == Thread::kStandby) alarm_ = NextAlarm();
    thread == Thread::kStandby ? mutex_.Wait(standby_wake_, alarm_)
                               : mutex_.Wait(launching_wake_, batcher_.NextReady());
  }
  Notify();
  return false;
}

std::size_t Scheduler::LaunchSize(Ticket ticket, Thread thread, std::chrono::nanoseconds length) {
  const Accepted& job = jobs_.at(ticket);
  const Router::Load load = LoadOf(
      job.progress, std::min(job.progress.job.requests.size() - job.progress.next, batcher_.Options().max_batch));
  const bool on_device = thread == Thread::kLaunching && DeviceTakes(device_, job.progress);
  return std::min(router_.LaunchSize(load, on_device ? Place::kDevice : Place::kHost, length),
                  job.progress.most_requests);
}

void Scheduler::Plan(Thread thread, const Batcher::Batch& batch, Launch& launch) {
  std::uint64_t pairs = 0;
  std::uint64_t bounds = 0;
  const auto now = Clock::now();
  for (const auto& [ticket, count] : batch.counts) {
    Accepted& job = jobs_.at(ticket);
    job.scorer = thread;
    job.started = true;
    launch.tickets.push_back(ticket);
    launch.slices.push_back({&job.progress, count});
    AddShares(job.progress, count, now - job.queued, launch.report);
    launch.load = LoadOf(job.progress, count);
    launch.requests += count;
    pairs += count * launch.load.pairs_each;
    bounds += count * launch.load.mean_bound;
  }
  const Progress& lead = *launch.slices.front().progress;
  launch.load.pairs_each = pairs / launch.requests;
  launch.load.mean_bound = bounds / launch.requests;
  launch.repays = always_launch_ || !IsSmall(launch.requests, pairs) || batch.reason == BatchReport::Reason::kFull;
  const bool on_device = thread == Thread::kLaunching && launch.repays && DeviceTakes(device_, lead);
  launch.place = on_device ? Place::kDevice : Place::kHost;
  launch.oldest = batch.oldest;
  launch.report.reason = lead.job.for_change ? BatchReport::Reason::kLearn : batch.reason;
  launch.report.library = lead.job.library_name;
}

void Scheduler::Score(Launch& launch, BatchScorer& scorer) {
  const Progress& lead = *launch.slices.front().progress;
  Backend& backend = launch.place == Place::kDevice ? device_ : host_;
  try {
    BatchScorer::Prepare(lead);
    if (const Part* part = lead.CurrentPart()) backend.Prepare(lead.job.library->GetModel(), part->GetSegment());
    const auto start = Clock::now();
    launch.scored = scorer.Score(backend, launch.slices, launch.report.work);
    launch.report.queued = start - launch.oldest;
    launch.report.scoring = Clock::now() - start;
  } catch (const Error& error) {
    // The jobs go back to the queue: for the host, or, if the device had no room for so many, for a smaller launch.
    if (error.Kind() != ErrorKind::kLimit) return;
    for (const Slice& slice : launch.slices) slice.progress->most_requests = (launch.requests + 3) / 4;
  }
  if (launch.repays && launch.place == Place::kHost) device_.Missed(launch.report.scoring);
  if (launch.scored && report_) report_(launch.report);
}

void Scheduler::Settle(const Launch& launch, Jobs& finished) {
  const Lock lock(mutex_);
  for (const Ticket ticket : launch.tickets) {
    Accepted& job = jobs_.at(ticket);
    job.scorer = Thread::kNone;
    job.cancelled || job.progress.Finished() ? Retire(ticket, finished) : Queue(ticket, job);
  }
  Notify();
  if (!launch.scored) return;
  router_.Measured(launch.load, launch.place, launch.requests, launch.report.scoring, batcher_.Options().max_launch);
}

void Scheduler::Retire(Ticket ticket, Jobs& finished) {
  batcher_.Remove(ticket);
  const Accepted& job = finished.insert(jobs_.extract(ticket)).position->second;
  records_ -= job.progress.job.requests.size();
  bytes_ -= QueuedBytes(job.progress.job);
  UpdateFull();
}

// Hands over outcomes, and wakes those who wait for room, both outside the lock.
void Scheduler::Deliver(Jobs& finished) {
  for (auto& [ticket, job] : finished) {
    if (!job.cancelled) job.done(job.progress.TakeOutcome());
  }
  std::vector<std::function<void()>> wakes;
  if (const Lock lock(mutex_); !full_) wakes.swap(room_wakes_);
  for (const auto& wake : wakes) wake();
}

}  // namespace glyphd
