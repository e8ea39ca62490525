#include "client/jobs/queue.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "client/core/reply_parser.h"
#include "client/jobs/roll_call.h"
#include "proto/library_name.h"

namespace glyphd::client {
namespace {

using JobClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kJobTick{200};
// A reply is heard as it is stored. This is how often the stream is asked, in case that was missed.
constexpr std::chrono::seconds kLookAgain{2};

std::string TokenOf(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + 16, ""));
}

// Each of `window` threads sees one chunk at a time through.
class NatsJobQueue final : public JobQueue {
 public:
  explicit NatsJobQueue(const JobOptions& options)
      : options_(options),
        job_(TokenOf(options.identity)),
        broker_(Connect(options)),
        roll_call_(*broker_, {options.library, options.fingerprint}, options.wait) {}

  ~NatsJobQueue() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  NatsJobQueue(const NatsJobQueue&) = delete;
  NatsJobQueue& operator=(const NatsJobQueue&) = delete;

  void Start(Request request, Callback done) override {
    const std::lock_guard lock(mutex_);
    waiting_.push_back({std::move(request), std::move(done)});
    if (threads_.size() < options_.window) threads_.emplace_back([this] { Serve(); });
    wake_.notify_one();
  }

  void Finish() override {
    try {
      broker_->PurgeResults(job::ResultSubjects(roll_call_.GetQueue(), job_));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the job is done, and its results expire by themselves
    }
  }

 private:
  struct Waiting {
    Request request;
    Callback done;
  };

  static std::unique_ptr<job::Broker> Connect(const JobOptions& options) {
    for (const auto deadline = JobClock::now() + options.wait;; std::this_thread::sleep_for(kJobTick)) {
      try {
        return job::ConnectBroker({options.url, options.ca_file}, "glyphctl");
      } catch (const Error& error) {
        if (error.Kind() != ErrorKind::kConnection || JobClock::now() >= deadline) throw;
      }
    }
  }

  void Serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      const Waiting next = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();

      std::exception_ptr failure;
      Reply reply;
      try {
        reply = Ask(next.request);
      } catch (const Error&) {
        failure = std::current_exception();
      }
      next.done(failure, std::move(reply));
    }
  }

  Reply Ask(const Request& request) {
    if (!request.question) throw Error(ErrorKind::kInvalid, "a job on NATS can only ask questions");
    if (request.bytes.size() > job::kMaxCommandBytes) {
      throw Error(ErrorKind::kLimit,
                  fmt::format("a chunk of {} bytes is past the {} that fit a NATS message: name fewer --ids",
                              request.bytes.size(), job::kMaxCommandBytes));
    }
    const std::string subject = job::ChunkSubject(roll_call_.GetQueue(), job_, TokenOf(request.bytes));
    Reply reply = Await(subject, job::EncodeChunk({roll_call_.GetQueue(), request.bytes}));
    last_answer_ = JobClock::now();
    if (reply.type != Reply::Type::kError) return reply;
    // Its cause may be mended before the job is run again.
    broker_->PurgeResults(job::ResultSubject(subject, 0));
    throw Error::FromReply(reply.text);
  }

  // Whatever NATS loses, on the way or in a restart, the next round sends again.
  Reply Await(const std::string& subject, const std::string& chunk) {
    const auto start = JobClock::now();
    const auto arrivals = broker_->Subscribe(job::ResultSubject(subject, 0));
    std::string trouble;
    for (auto next_look = start; !stopping_;) {
      try {
        std::unique_ptr<job::Message> first_part;
        if (JobClock::now() >= next_look) {
          if (!trouble.empty()) broker_->Provide(roll_call_.GetQueue());
          // In this order: a chunk leaves its stream only after its result has entered the other.
          const bool queued = broker_->HasChunk(subject);
          first_part = broker_->StoredResult(job::ResultSubject(subject, 0));
          if (!first_part && !queued) broker_->Store(subject, chunk);
          trouble.clear();
          next_look = JobClock::now() + kLookAgain;
        }
        if (!first_part) first_part = arrivals->Next(kJobTick);
        if (first_part) {
          if (std::optional<Reply> reply = Assemble(subject, first_part->Bytes())) return std::move(*reply);
          broker_->PurgeResults(job::ResultSubject(subject, 0));
        }
      } catch (const Error& error) {
        if (error.Kind() != ErrorKind::kConnection) throw;
        trouble = error.what();
        next_look = JobClock::now();
        std::this_thread::sleep_for(kJobTick);
      }
      roll_call_.RequireWorker();
      if (JobClock::now() - std::max(start, last_answer_.load()) > options_.timeout) {
        throw Error(ErrorKind::kConnection, fmt::format("no chunk has been answered for {} s: {}",
                                                        std::chrono::duration<double>(options_.timeout).count(),
                                                        trouble.empty() ? "see the workers' logs" : trouble));
      }
    }
    throw Error(ErrorKind::kConnection, "the job was stopped");
  }

  // Nothing if a later part has expired.
  std::optional<Reply> Assemble(const std::string& subject, std::string_view first_message) {
    ReplyParser parser;
    job::Part part = ReadPart(first_message);
    std::optional<Reply> reply = parser.Next(part.bytes);
    for (std::uint32_t number = 1; number < part.count && !reply; ++number) {
      const auto message = broker_->StoredResult(job::ResultSubject(subject, number));
      if (!message) return std::nullopt;
      part = ReadPart(message->Bytes());
      reply = parser.Next(part.bytes);
    }
    return reply;
  }

  static job::Part ReadPart(std::string_view message) {
    try {
      return job::DecodePart(message);
    } catch (const Error& error) {
      throw Error(error.Kind(), fmt::format("cannot read a worker's result: {}", error.what()));
    }
  }

  const JobOptions options_;
  const std::string job_;
  const std::unique_ptr<job::Broker> broker_;
  RollCall roll_call_;
  std::atomic<JobClock::time_point> last_answer_{JobClock::now()};

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Waiting> waiting_;
  std::atomic<bool> stopping_ = false;  // Also read without the lock
  std::vector<std::thread> threads_;
};

}  // namespace

std::unique_ptr<JobQueue> OpenJobQueue(const JobOptions& options) {
  job::RequireNats();
  CheckLibraryName(options.library);
  if (!options.fingerprint.empty() && !job::IsFingerprint(options.fingerprint)) {
    throw Error(ErrorKind::kInvalid, "a fingerprint is 32 lower-case hexadecimal digits, as `glyphctl describe` shows");
  }
  if (options.window == 0) throw Error(ErrorKind::kInvalid, "at least one chunk must be under way at a time");
  return std::make_unique<NatsJobQueue>(options);
}

}  // namespace glyphd::client
