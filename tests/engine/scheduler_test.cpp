#include "engine/batching/scheduler.h"

#include <gtest/gtest.h>

#include <future>
#include <mutex>
#include <numeric>
#include <semaphore>

#include "engine/cpu/host.h"
#include "engine/scoring/reference.h"
#include "tests/engine/answer.h"
#include "tests/engine/random_cases.h"

namespace glyphd {
namespace {

// The host backend as a device whose launches a test can hold up.
class GatedDevice final : public Backend {
 public:
  [[nodiscard]] std::string_view Name() const override { return "gated"; }
  [[nodiscard]] std::string Variant(const Model& /*model*/) const override { return "gated"; }

  void Prepare(const Model& /*model*/, const Segment& segment) override {
    if (segment.Size() > most_entries) throw Error(ErrorKind::kLimit, "too large");
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    if (hold_next.exchange(false)) {
      held.release();
      gate.acquire();
    }
    if (scan.requests.size() > most_requests) throw Error(ErrorKind::kLimit, "too many");
    if (out_of_memory.exchange(false)) throw std::bad_alloc();
    last_requests = scan.requests.data();
    scored += scan.requests.size();
    host_->Best(scan, ranking, results, work);
  }
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    return host_->Below(scan, max_matches, matches, work);
  }

  std::size_t most_entries = kNoLimit;
  std::size_t most_requests = kNoLimit;
  std::atomic<bool> out_of_memory = false;
  std::atomic<std::size_t> scored = 0;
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

  void Start(BatchOptions options = {}, bool always_launch = true) {
    if (options.max_launch == BatchOptions().max_launch) options.max_launch = std::chrono::hours(1);
    scheduler_.emplace(*host_, guard_, always_launch, options, [this](const BatchReport& report) {
      const std::lock_guard lock(mutex_);
      batch_sizes_.push_back(0);
      for (const BatchReport::Share& share : report.shares) batch_sizes_.back() += share.requests;
    });
  }

  Job NewJob(std::size_t count, const Question& question = {}, bool shortlisted = false) {
    struct Storage {
      std::vector<Record> requests;
      std::vector<std::uint32_t> ids;
      std::vector<Shortlists::Range> ranges;
    };
    const auto storage = std::make_shared<Storage>(Storage{cases_.NextRecords(count, 0, true)});
    for (int id = 0; id < 60; ++id) storage->ids.push_back(cases_.Below(310));
    for (std::size_t row = 0; row < count; ++row) storage->ranges.push_back({cases_.Below(40), cases_.Below(20)});
    return {.library = library_,
            .question = question,
            .requests = storage->requests,
            .shortlists = shortlisted ? std::optional(Shortlists{storage->ids, storage->ranges}) : std::nullopt,
            .storage = storage,
            .client = ++clients_};
  }

  Pending Submit(const Job& job) {
    const auto promise = std::make_shared<std::promise<Job::Outcome>>();
    Pending pending = promise->get_future();
    last_ticket_ = scheduler_->Ask(job, [promise](Job::Outcome outcome) { promise->set_value(std::move(outcome)); });
    return pending;
  }

  std::optional<Job::Outcome> OnTheSpot(Job job) { return scheduler_->AskOnTheSpot(job); }

  // Until Release, a launch is running.
  void Hold(std::size_t requests = 10) {
    device_.hold_next = true;
    held_job_ = Submit(NewJob(requests));
    device_.held.acquire();
  }
  void Release() {
    device_.gate.release();
    held_job_.wait();
  }

  // Against the library as one segment, so that the right answers owe nothing to the joining of passes.
  static void ExpectRight(const Job& job, const Job::Outcome& outcome) {
    ASSERT_TRUE(std::holds_alternative<Answers>(outcome)) << std::get<Error>(outcome).what();
    std::vector<std::uint32_t> ids;
    std::vector<Record> records;
    std::vector<std::string> labels;
    job.library->ForEach(0, [&](const Entry& entry) {
      ids.push_back(entry.id);
      records.push_back(entry.record);
      labels.emplace_back(entry.label);
      return true;
    });
    Snapshot whole(std::shared_ptr<const Model>(job.library, &job.library->GetModel()), "");
    whole.Load(ids, records, labels, job.library->NextId());
    Work work;
    EXPECT_TRUE(std::get<Answers>(outcome) == Answer(*MakeReferenceBackend(), whole, job.question, job.requests,
                                                     job.shortlists ? &*job.shortlists : nullptr, work));
  }

  // Of several parts, with entries removed, labels that repeat, and ties.
  void SplitLibrary() {
    Snapshot library(cases_.NextModel(0), "", 64);
    std::vector<Record> records = cases_.NextRecords(150, 0, true);
    std::vector<std::string> labels(records.size());
    for (std::string& label : labels) label.assign(cases_.Below(4), 'a');
    library.Add(records, labels);
    library.Add(records, labels);
    library.Remove(std::vector<std::uint32_t>{3, 70, 71, 299});
    ASSERT_GT(library.Parts().size(), 3U);
    library_ = std::make_shared<const Snapshot>(std::move(library));
  }

  static std::optional<ErrorKind> KindOf(const Job::Outcome& outcome) {
    const Error* error = std::get_if<Error>(&outcome);
    return error != nullptr ? std::optional(error->Kind()) : std::nullopt;
  }

  RandomCases cases_{1};
  std::shared_ptr<const Snapshot> library_ =
      std::make_shared<const Snapshot>(cases_.NextLibrary(cases_.NextModel(0), 300, false));
  std::unique_ptr<Backend> host_ = MakeHostBackend();
  std::unique_ptr<GatedDevice> unguarded_ = std::make_unique<GatedDevice>();
  GatedDevice& device_ = *unguarded_;
  DeviceGuard guard_{std::move(unguarded_), *host_, {.check_share = 0}};
  std::uint64_t clients_ = 0;
  Ticket last_ticket_ = 0;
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
                                           {.k = 5, .margin = 40},
                                           {.k = 4, .distinct = true, .margin = 300},
                                           {.labelled = true},
                                           {.kind = Question::Kind::kWithin},
                                           {.kind = Question::Kind::kScores}};
  SplitLibrary();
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
  const Job job = NewJob(100);
  Submit(job).wait();
  EXPECT_EQ(device_.last_requests, job.requests.data());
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
  Start({}, false);
  Hold(300);
  const Job job = NewJob(1);
  ExpectRight(job, OnTheSpot(job).value());
  Release();
}

TEST_F(SchedulerTest, AnswersOtherClientsOnTheHostWhileALaunchIsOverdue) {
  Start({.max_launch = std::chrono::milliseconds(2)}, false);
  Hold(300);
  const Job job = NewJob(3000);
  ExpectRight(job, Submit(job).get());
  Release();
}

TEST_F(SchedulerTest, ScoresOnTheSpotOnlyWhatIsSmallAndOnlyWhereItMay) {
  const Job small = NewJob(2);
  Start();
  EXPECT_FALSE(OnTheSpot(small));
  Start({}, false);
  ExpectRight(small, OnTheSpot(small).value());
  EXPECT_FALSE(OnTheSpot(NewJob(300)));
  scheduler_->SetOptions({.max_wait = std::chrono::milliseconds(1)});
  EXPECT_FALSE(OnTheSpot(small));
  EXPECT_EQ(batch_sizes_, std::vector<std::size_t>{2});
}

TEST_F(SchedulerTest, NeverPacksALargeLibraryOrGoesThroughItsLabelsOnTheSpot) {
  library_ = std::make_shared<const Snapshot>(cases_.NextLibrary(cases_.NextModel(0), 9000, false));
  Start({}, false);
  for (const Question question : {Question{}, Question{.k = 2, .distinct = true}, Question{.labelled = true}}) {
    const Job job = NewJob(1, question, true);
    EXPECT_FALSE(OnTheSpot(job));
    ExpectRight(job, Submit(job).get());
    ExpectRight(job, OnTheSpot(job).value());
  }
}

TEST_F(SchedulerTest, GoesThroughALongShortlistInSeveralLaunches) {
  SplitLibrary();
  Start();
  // The highest ids come first, and again at the end, so that ties and repeats span the launches.
  std::vector<std::uint32_t> ids(300'000, 9999);
  std::iota(ids.begin(), ids.begin() + 150, 150);
  std::iota(ids.end() - 200, ids.end(), 0);
  const std::vector<Shortlists::Range> ranges = {{0, 300'000}, {100, 20}};
  for (const Question question :
       {Question{}, Question{.k = 9}, Question{.k = 9, .distinct = true}, Question{.kind = Question::Kind::kWithin},
        Question{.kind = Question::Kind::kScores}}) {
    std::vector<Record> requests = {*library_->Find(9), *library_->Find(105)};
    for (Record& request : requests) request = {request.cells, request.metrics, request.known};
    const Job job{
        .library = library_, .question = question, .requests = requests, .shortlists = Shortlists{ids, ranges}};
    batch_sizes_.clear();
    const Job::Outcome outcome = Submit(job).get();
    EXPECT_EQ(batch_sizes_.size(), 2 * library_->Parts().size());
    const auto& answers = std::get<Answers>(outcome);
    Job every = job;
    every.requests = job.requests.first(1);
    every.shortlists.reset();
    const auto unlisted = std::get<Answers>(Submit(every).get());
    EXPECT_TRUE(std::ranges::equal(std::span(answers.results).first(unlisted.results.size()), unlisted.results));
    EXPECT_TRUE(std::ranges::equal(std::span(answers.lists).first(unlisted.lists.size()), unlisted.lists));
    for (std::size_t column = 0; !unlisted.scores.empty() && column < ids.size(); ++column) {
      ASSERT_EQ(answers.scores[column], ids[column] < 300 ? unlisted.scores[ids[column]] : kLoosestBound);
    }
  }
}

TEST_F(SchedulerTest, KeepsADeferredJobOutOfOthersBatchesAndStillAnswersIt) {
  Start();
  Hold();
  const Job job = NewJob(7);
  Pending deferred = Submit(job);
  scheduler_->Defer(last_ticket_);
  Pending live = Submit(NewJob(5));
  Release();
  live.wait();
  ExpectRight(job, deferred.get());
  EXPECT_EQ(batch_sizes_.size(), 3);
}

TEST(Job, GivesEachCallerItsPartOfASlice) {
  const std::vector<Job::Caller> callers = {{7, 2}, {8, 0}, {9, 5}, {7, 1}};
  std::vector<std::pair<std::uint64_t, std::size_t>> parts;
  Job{.callers = callers}.ForEachCaller(1, 4, [&](auto client, auto count) { parts.emplace_back(client, count); });
  EXPECT_EQ(parts, (decltype(parts){{7, 1}, {9, 3}}));
}

TEST_F(SchedulerTest, ScoresNoMoreOfACancelledJobWhetherItWaitsOrRuns) {
  Start({.max_batch = 10});
  Hold(50);
  scheduler_->Cancel(last_ticket_);
  Pending waiting = Submit(NewJob(7));
  scheduler_->Cancel(last_ticket_);
  EXPECT_THROW(waiting.get(), std::future_error);
  Release();
  EXPECT_THROW(held_job_.get(), std::future_error);
  EXPECT_EQ(scheduler_->QueuedRecords(), 0);
  EXPECT_EQ(device_.scored, 10);
}

TEST_F(SchedulerTest, FailsOnlyTheBatchThatRunsOutOfMemory) {
  Start();
  device_.out_of_memory = true;
  Hold();
  const Job job = NewJob(5);
  Pending pending = Submit(job);
  Release();
  EXPECT_EQ(KindOf(held_job_.get()), ErrorKind::kLimit);
  ExpectRight(job, pending.get());
}

TEST_F(SchedulerTest, DoesNotBlameTheDeviceForWhatDoesNotFitIt) {
  device_.most_requests = 20;
  device_.most_entries = 500;
  Start();
  const Job many = NewJob(200);
  library_ = std::make_shared<const Snapshot>(cases_.NextLibrary(cases_.NextModel(0), 2000, false));
  const Job large = NewJob(15);
  for (const Job& job : {large, many, large}) ExpectRight(job, Submit(job).get());
  EXPECT_EQ(device_.scored, 200);
  EXPECT_EQ(guard_.Status().errors, 0);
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
