#include "engine/batching/scheduler.h"

#include <gtest/gtest.h>

#include <future>
#include <mutex>
#include <semaphore>

#include "engine/scoring/host.h"
#include "engine/scoring/reference.h"
#include "tests/engine/random_cases.h"

namespace glyphd {
namespace {

// The host backend as a device whose launches a test can hold up.
class GatedDevice final : public Supervisor {
 public:
  [[nodiscard]] std::string_view Name() const override { return "gated"; }
  [[nodiscard]] std::string Variant(const Model& /*model*/) const override { return "gated"; }
  [[nodiscard]] DeviceStatus Status() const override { return {}; }
  void Expect(const Model& /*model*/) override {}
  [[nodiscard]] Backend* Host() override { return has_host ? host_.get() : nullptr; }
  [[nodiscard]] std::uint64_t BreakEven() const override { return 2000; }
  [[nodiscard]] bool OnDevice(const Model& /*model*/) const override { return true; }
  [[nodiscard]] std::chrono::duration<double, std::nano> PairTime(bool /*on_device*/) const override { return {}; }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    if (hold_next.exchange(false)) {
      held.release();
      gate.acquire();
    }
    last_requests = scan.requests.data();
    host_->Best(scan, ranking, results, work);
  }
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    return host_->Below(scan, max_matches, matches, work);
  }

  bool has_host = false;
  std::atomic<bool> hold_next = false;
  std::binary_semaphore held{0};
  std::binary_semaphore gate{0};
  const Record* last_requests = nullptr;

 private:
  std::unique_ptr<Backend> host_ = MakeHostBackend();
};

class SchedulerTest : public testing::Test {
 protected:
  using Pending = std::future<Job::Outcome>;

  void Start(SchedulerOptions options = {}) {
    options.max_launch = std::chrono::hours(1);
    scheduler_.emplace(device_, options, [this](const BatchReport& report) {
      const std::lock_guard lock(mutex_);
      batch_sizes_.push_back(report.requests);
    });
  }

  Job NewJob(std::size_t count, const Question& question = {}, bool shortlisted = false) {
    Job job{.library = library_, .question = question, .requests = cases_.NextRecords(count, 0, true)};
    job.client = cases_.Below(1000);
    for (int id = 0; shortlisted && id < 60; ++id) job.shortlist_ids.push_back(cases_.Below(310));
    for (std::size_t row = 0; shortlisted && row < count; ++row) {
      job.shortlist_ranges.push_back({cases_.Below(40), cases_.Below(20)});
    }
    return job;
  }

  Pending Submit(Job job) {
    const auto promise = std::make_shared<std::promise<Job::Outcome>>();
    job.done = [promise](Job::Outcome outcome) { promise->set_value(std::move(outcome)); };
    Pending pending = promise->get_future();
    scheduler_->Submit(std::move(job));
    return pending;
  }

  // Until Release, a launch of 10 requests is running.
  void Hold() {
    device_.hold_next = true;
    held_job_ = Submit(NewJob(10));
    device_.held.acquire();
  }
  void Release() {
    device_.gate.release();
    held_job_.wait();
  }

  static void ExpectRight(const Job& job, const Job::Outcome& outcome) {
    const Shortlists shortlists{job.shortlist_ids, job.shortlist_ranges};
    Work work;
    const Answers expected = Answer(*MakeReferenceBackend(), *job.library, job.question, job.requests,
                                    job.shortlist_ranges.empty() ? nullptr : &shortlists, work);
    ASSERT_TRUE(std::holds_alternative<Answers>(outcome)) << std::get<Error>(outcome).what();
    const auto& actual = std::get<Answers>(outcome);
    EXPECT_TRUE(actual.results == expected.results && actual.scores == expected.scores && actual.ends == expected.ends);
  }

  static std::optional<ErrorKind> KindOf(const Job::Outcome& outcome) {
    const Error* error = std::get_if<Error>(&outcome);
    return error != nullptr ? std::optional(error->Kind()) : std::nullopt;
  }

  RandomCases cases_{1};
  std::shared_ptr<const Snapshot> library_ =
      std::make_shared<const Snapshot>(cases_.NextLibrary(cases_.NextModel(0), 300, false));
  GatedDevice device_;
  std::mutex mutex_;
  std::vector<std::size_t> batch_sizes_;
  Pending held_job_;
  std::optional<Scheduler> scheduler_;
};

TEST_F(SchedulerTest, FillsTheNextBatchWhileOneRunsEvenWithDifferentShortlists) {
  Start();
  Hold();
  std::vector<std::pair<Job, Pending>> jobs;
  for (int count = 1; count <= 20; ++count) {
    const Job job = NewJob(count, {}, true);
    jobs.emplace_back(job, Submit(job));
  }
  EXPECT_EQ(scheduler_->QueuedRecords(), 10 + 210);
  Release();
  for (auto& [job, pending] : jobs) ExpectRight(job, pending.get());
  EXPECT_EQ(batch_sizes_, (std::vector<std::size_t>{10, 210}));
  EXPECT_EQ(scheduler_->QueuedRecords(), 0);
}

TEST_F(SchedulerTest, AnswersEveryQuestionAlikeHoweverItsJobIsCutAndJoined) {
  const std::vector<Question> questions = {{},
                                           {.k = 3, .distinct = true},
                                           {.labelled = true},
                                           {.kind = Question::Kind::kWithin},
                                           {.kind = Question::Kind::kScores}};
  for (const std::size_t max_batch : {1, 7, 1000}) {
    Start({.max_batch = max_batch});
    std::vector<std::pair<Job, Pending>> jobs;
    for (int number = 0; number < 60; ++number) {
      const Job job = NewJob(cases_.Below(12), questions[cases_.Below(questions.size())], cases_.OneIn(2));
      jobs.emplace_back(job, Submit(job));
    }
    for (auto& [job, pending] : jobs) ExpectRight(job, pending.get());
  }
}

TEST_F(SchedulerTest, ScoresABatchOfOneJobWhereItsRequestsLie) {
  Start();
  Job job = NewJob(100);
  const Record* requests = job.requests.data();
  Submit(std::move(job)).wait();
  EXPECT_EQ(device_.last_requests, requests);
}

TEST_F(SchedulerTest, KeepsOneJobsLimitFromTheOthersInItsBatch) {
  for (const Question question : {Question{.kind = Question::Kind::kWithin}, Question{.k = 200}}) {
    for (const std::size_t max_batch : {20, 1000}) {
      Start({.max_batch = max_batch});
      Hold();
      std::vector<std::pair<Job, Pending>> jobs;
      for (const std::size_t count : {2, 1, 90, 3, 2}) {
        Job job = NewJob(count, question);
        job.max_bytes = 3 * library_->Size() * sizeof(Result);
        jobs.emplace_back(job, Submit(job));
      }
      Release();
      for (auto& [job, pending] : jobs) {
        if (job.requests.size() < 90) ExpectRight(job, pending.get());
        if (job.requests.size() == 90) {
          EXPECT_EQ(KindOf(pending.get()), ErrorKind::kLimit);
        }
      }
      EXPECT_EQ(scheduler_->QueuedRecords(), 0);
    }
  }
}

TEST_F(SchedulerTest, AnswersBusyWhileALaunchIsStillRunning) {
  Start();
  Hold();
  scheduler_->SetOptions({.max_queue_time = std::chrono::milliseconds(5)});
  EXPECT_EQ(KindOf(Submit(NewJob(1)).get()), ErrorKind::kBusy);
  Release();
  EXPECT_EQ(KindOf(held_job_.get()), std::nullopt);
}

TEST_F(SchedulerTest, AnswersALoneRequestOnTheHostWhileALaunchIsStillRunning) {
  device_.has_host = true;
  Start();
  Hold();
  const Job job = NewJob(1);
  ExpectRight(job, Submit(job).get());
  Release();
}

TEST_F(SchedulerTest, ScoresOnTheSpotOnlyWhatIsSmallAndOnlyWhereItMay) {
  Start();
  const Job small = NewJob(2);
  EXPECT_FALSE(scheduler_->TryNow(small));
  device_.has_host = true;
  ExpectRight(small, scheduler_->TryNow(small).value());
  EXPECT_FALSE(scheduler_->TryNow(NewJob(20)));
  scheduler_->SetOptions({.max_wait = std::chrono::milliseconds(1)});
  EXPECT_FALSE(scheduler_->TryNow(small));
  EXPECT_EQ(batch_sizes_, std::vector<std::size_t>{2});
}

TEST_F(SchedulerTest, ScoresALargerLoneRequestOnTheSpotOnlyBehindAFullBatch) {
  device_.has_host = true;
  Start({.max_batch = 10});
  const Job lone = NewJob(1, {.k = 100});
  EXPECT_FALSE(scheduler_->TryNow(lone));
  Hold();
  EXPECT_FALSE(scheduler_->TryNow(NewJob(20)));
  const auto outcome = scheduler_->TryNow(lone);
  Release();
  ExpectRight(lone, outcome.value());
}

TEST_F(SchedulerTest, WakesAReaderOnceTheQueueHasRoom) {
  Start({.max_queued_records = 30});
  Hold();
  EXPECT_FALSE(scheduler_->Full());
  Submit(NewJob(20));
  EXPECT_TRUE(scheduler_->Full());
  std::promise<void> woken;
  const std::future<void> wake = woken.get_future();
  scheduler_->WhenRoom([&] { woken.set_value(); });
  EXPECT_EQ(wake.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  Release();
  wake.wait();
  EXPECT_FALSE(scheduler_->Full());
  scheduler_.reset();
}

TEST_F(SchedulerTest, AnswersWhatItHoldsWhenItEnds) {
  Start({.max_wait = std::chrono::hours(1), .max_queue_time = std::chrono::hours(2)});
  const Job job = NewJob(5);
  Pending pending = Submit(job);
  scheduler_.reset();
  ExpectRight(job, pending.get());
}

}  // namespace
}  // namespace glyphd
