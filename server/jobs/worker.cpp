#include "server/jobs/worker.h"

#include <spdlog/spdlog.h>

#include <future>
#include <map>

namespace glyphd {
namespace {

// While one chunk is scored, another is fetched and a third one's result stored.
constexpr int kLanesPerQueue = 3;
constexpr std::size_t kMaxQueuesAtOnce = 32;
constexpr std::uint64_t kMaxDeliveries = 5;
constexpr std::chrono::milliseconds kWorkerTick{200};
constexpr std::chrono::seconds kShiftLinger{3};

// Part 0 goes last: whoever finds it finds the rest.
void StoreReply(job::Broker& broker, const job::Message& chunk, std::string_view reply) {
  const std::vector<std::string> parts = job::EncodeParts(reply);
  for (auto part = static_cast<std::uint32_t>(parts.size()); part-- > 0;) {
    broker.Store(job::ResultSubject(chunk.Subject(), part), parts[part]);
  }
}

}  // namespace

JobWorker::JobWorker(job::Address address, const Catalog& catalog, Answerer answer)
    : address_(std::move(address)), catalog_(catalog), answer_(std::move(answer)) {
  try {
    job::ConnectBroker(address_, "glyphd", std::chrono::milliseconds(10));  // Only to have the URL parsed
  } catch (const Error& error) {
    if (error.Kind() == ErrorKind::kInvalid) throw;  // Trying again cannot mend it
  }
  thread_ = std::thread([this] { Run(); });
}

JobWorker::~JobWorker() {
  Stop();
  thread_.join();
}

void JobWorker::Run() {
  for (std::string reported; !stopping_;) {
    try {
      const auto broker = job::ConnectBroker(address_, "glyphd");
      reported.clear();
      Listen(*broker);
    } catch (const Error& error) {
      if (std::exchange(reported, error.what()) != error.what()) spdlog::warn("{}; trying again", error.what());
      std::this_thread::sleep_for(kWorkerTick);
    }
  }
}

void JobWorker::Listen(job::Broker& broker) {
  const auto calls = broker.Subscribe(job::kCallSubjects);
  spdlog::info("taking jobs from NATS");
  std::map<job::Queue, Shift> shifts;
  while (!stopping_) {
    const auto call = calls->Next(kWorkerTick);
    std::erase_if(shifts, [](const auto& each) { return each.second.working == 0; });
    if (!call || call->ReplySubject().empty()) continue;

    job::Queue queue{job::LibraryOfCall(call->Subject())};
    queue.fingerprint = FingerprintOf(queue.library);
    if (queue.fingerprint.empty()) continue;
    try {
      broker.Publish(std::string(call->ReplySubject()), queue.fingerprint);
    } catch (const Error&) {
      continue;  // The submitter calls again
    }
    if (call->Bytes() != queue.fingerprint || (shifts.size() == kMaxQueuesAtOnce && !shifts.contains(queue))) continue;

    Shift& shift = shifts[queue];
    shift.called = std::chrono::steady_clock::now();
    if (!shift.lanes.empty()) continue;
    spdlog::info("working on jobs for library '{}' ({})", queue.library, queue.fingerprint);
    shift.working = kLanesPerQueue;
    for (int lane = 0; lane < kLanesPerQueue; ++lane) {
      shift.lanes.emplace_back([this, &broker, queue, &shift] {
        Work(broker, queue, shift);
        --shift.working;
      });
    }
  }
}

void JobWorker::Work(job::Broker& broker, const job::Queue& queue, const Shift& shift) {
  std::unique_ptr<job::Subscription> chunks;
  while (!stopping_ && Holds(queue)) {
    try {
      if (!chunks) chunks = broker.Pull(queue);
      if (const auto message = chunks->Next(kWorkerTick)) {
        Take(broker, queue, *message);
        continue;
      }
    } catch (const Error& error) {
      spdlog::debug("{}", error.what());
      chunks.reset();
      std::this_thread::sleep_for(kWorkerTick);
    }
    if (std::chrono::steady_clock::now() - shift.called.load() > kShiftLinger) return;
  }
}

void JobWorker::Take(job::Broker& broker, const job::Queue& queue, job::Message& message) {
  using Verdict = job::Message::Verdict;
  const bool spent = message.Deliveries() > kMaxDeliveries;
  std::string reply;
  try {
    // Checked before anything else is done with it, in case it is what brings workers down.
    if (spent) {
      throw Error(ErrorKind::kInvalid,
                  fmt::format("workers took it {} times and stored no answer; see their logs", kMaxDeliveries));
    }
    const job::Chunk chunk = job::DecodeChunk(message.Bytes());
    if (chunk.queue != queue) throw Error(ErrorKind::kInvalid, "it names another library than its subject does");
    const bool held = Holds(queue);
    if (held) reply = Answer(chunk.command, message);
    if (!held || !Holds(queue) || reply.starts_with("-SHUTDOWN") || reply.starts_with("-BUSY")) {
      message.Tell(Verdict::kHandBack);
      return;
    }
  } catch (const Error& error) {
    spdlog::error("a chunk for library '{}' cannot be answered: {}", queue.library, error.what());
    reply = fmt::format("-ERR a chunk cannot be answered: {}\r\n", error.what());
  }

  try {
    StoreReply(broker, message, reply);
    message.Tell(Verdict::kDone);
  } catch (const Error& error) {
    spdlog::warn("a result for library '{}' was not stored: {}", queue.library, error.what());
    message.Tell(spent ? Verdict::kGiveUp : Verdict::kHandBack);
  }
}

// A busy daemon keeps the chunk: handing it back would count against it.
std::string JobWorker::Answer(std::string_view command, job::Message& message) {
  while (true) {
    auto answer = std::async(std::launch::async, answer_, command);
    while (answer.wait_for(job::kAckWait / 4) == std::future_status::timeout) {
      message.Tell(job::Message::Verdict::kStillWorking);
    }
    std::string reply = answer.get();
    if (stopping_ || !reply.starts_with("-BUSY")) return reply;
    message.Tell(job::Message::Verdict::kStillWorking);
  }
}

std::string JobWorker::FingerprintOf(const std::string& library) const {
  try {
    return catalog_.Get(library)->Fingerprint();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace glyphd
