#include "engine/store/upkeep.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <exception>

namespace glyphd {
namespace {

// A smaller segment is soon replaced, and costs its first scan next to nothing.
constexpr std::uint32_t kWorthPreparing = 512;
// Building a library this large frees megabytes, which malloc would keep for ever.
constexpr std::size_t kWorthTrimming = 32'768;
constexpr std::chrono::seconds kIdleBeforeTrimming{1};

}  // namespace

Upkeep::Upkeep(const Versions& versions, Prepare prepare, std::function<void(Merge)> deliver)
    : versions_(versions), prepare_(std::move(prepare)), deliver_(std::move(deliver)), thread_([this] { Run(); }) {}

Upkeep::~Upkeep() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Upkeep::Changed(const std::string& library, bool just_loaded) noexcept try {
  const Lock lock(mutex_);
  if (std::ranges::find(waiting_, library, &Task::library) != waiting_.end()) return;
  waiting_.push_back({library, just_loaded});
  if (just_loaded) ++unprepared_;
  wake_.notify_one();
} catch (const std::bad_alloc&) {
  spdlog::warn("library '{}' is left unmerged until its next change: out of memory", library);
}

void Upkeep::Applied(const std::string& library) noexcept {
  {
    const Lock lock(mutex_);
    merging_.remove(library);
  }
  Changed(library);
}

void Upkeep::Run() {
  while (const std::optional<Task> task = NextTask()) {
    try {
      Do(*task);
    } catch (const std::exception& failure) {
      spdlog::warn("library '{}' is left unmerged until its next change: {}", task->library, failure.what());
    }
    if (task->just_loaded) --unprepared_;
  }
}

// Nothing once it is time to stop.
std::optional<Upkeep::Task> Upkeep::NextTask() {
  using Clock = std::chrono::steady_clock;
  while (true) {
    {
      const auto until = trim_when_idle_ ? Clock::now() + kIdleBeforeTrimming : Clock::time_point::max();
      const Lock lock(mutex_);
      while (!stopping_ && waiting_.empty() && Clock::now() < until) mutex_.Wait(wake_, until);
      if (stopping_) return std::nullopt;
      if (!waiting_.empty()) {
        Task task = std::move(waiting_.front());
        waiting_.pop_front();
        if (std::ranges::find(merging_, task.library) != merging_.end()) continue;
        return task;
      }
    }
    malloc_trim(0);
    trim_when_idle_ = false;
  }
}

void Upkeep::Do(const Task& task) {
  const Version version = versions_.Find(task.library);
  trim_when_idle_ |= !version.library || version.library->Size() >= kWorthTrimming;
  if (!version.library) return;
  const Snapshot& library = *version.library;
  const auto prepare = [&](const Segment& segment) {
    try {
      if (prepare_ && (task.just_loaded || segment.Size() >= kWorthPreparing)) prepare_(library.GetModel(), segment);
    } catch (const Error& error) {
      spdlog::warn("cannot prepare library '{}' for scoring: {}", task.library, error.what());
    }
  };
  for (const Part& part : library.Parts()) prepare(part.GetSegment());
  if (!library.WantsMerge()) return;

  Merge merge{task.library, version.lineage, library.BuildMerged()};
  prepare(*merge.segment);
  std::list<std::string> mark = {task.library};
  // Under the lock, so that Applied cannot come before the mark, and a failed delivery leaves none.
  const Lock lock(mutex_);
  deliver_(std::move(merge));
  merging_.splice(merging_.end(), mark);
}

}  // namespace glyphd
