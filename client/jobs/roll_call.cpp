#include "client/jobs/roll_call.h"

#include <fmt/format.h>

#include "glyphd/error.h"

namespace glyphd::client {
namespace {

constexpr std::chrono::milliseconds kCallPause{300};
// How long a call listens for a further answer: longer while it matters that every worker is heard.
constexpr std::chrono::milliseconds kCallSilence{50};
constexpr std::chrono::milliseconds kChoosingSilence{400};

}  // namespace

RollCall::RollCall(job::Broker& broker, job::Queue wanted, std::chrono::milliseconds wait)
    : broker_(broker),
      queue_(std::move(wanted)),
      wait_(wait),
      inbox_(broker.NewInbox()),
      answers_(broker.Subscribe(inbox_)) {
  while (true) {
    Call();
    if (queue_.fingerprint.empty() && others_.size() > 1) {
      throw Error(ErrorKind::kChanged,
                  fmt::format("the workers hold different versions of library '{}' ({}): choose one with --fingerprint",
                              queue_.library, fmt::join(others_, ", ")));
    }
    if (queue_.fingerprint.empty() && others_.size() == 1) {
      queue_.fingerprint = *others_.begin();
      Hear(queue_.fingerprint);
    }
    if (heard_) break;
    RequireWorker();
    std::this_thread::sleep_for(kCallPause);
  }
  // Before the next call, which sets the workers to pull from it.
  broker_.Provide(queue_);
  thread_ = std::thread([this] {
    std::unique_lock lock(mutex_, std::defer_lock);
    for (bool stop = false; !stop; lock.unlock()) {
      Call();
      lock.lock();
      stop = wake_.wait_for(lock, kCallPause, [this] { return stopping_; });
    }
  });
}

RollCall::~RollCall() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void RollCall::RequireWorker() const {
  const std::lock_guard lock(mutex_);
  if (std::chrono::steady_clock::now() - last_heard_ < wait_) return;
  const double seconds = std::chrono::duration<double>(wait_).count();
  if (!trouble_.empty()) throw Error(ErrorKind::kConnection, fmt::format("gave up after {} s: {}", seconds, trouble_));
  std::string message = fmt::format("for {} s no worker has held library '{}'", seconds, queue_.library);
  if (!queue_.fingerprint.empty()) message += " with fingerprint " + queue_.fingerprint;
  message += others_.empty() ? ": start a glyphd that has it, with --nats"
                             : fmt::format("; the workers hold {}", fmt::join(others_, ", "));
  throw Error(ErrorKind::kNoLibrary, message);
}

void RollCall::Call() {
  std::string trouble;
  try {
    broker_.Publish(job::CallSubject(queue_.library), queue_.fingerprint, inbox_);
    const auto silence = queue_.fingerprint.empty() ? kChoosingSilence : kCallSilence;
    while (const auto answer = answers_->Next(silence)) Hear(std::string(answer->Bytes()));
  } catch (const Error& error) {
    trouble = error.what();
  }
  const std::lock_guard lock(mutex_);
  trouble_ = trouble;
}

void RollCall::Hear(const std::string& fingerprint) {
  if (!job::IsFingerprint(fingerprint)) return;
  const std::lock_guard lock(mutex_);
  if (fingerprint != queue_.fingerprint) {
    others_.insert(fingerprint);
    return;
  }
  heard_ = true;
  last_heard_ = std::chrono::steady_clock::now();
  others_.clear();
}

}  // namespace glyphd::client
