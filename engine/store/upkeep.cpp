#include "engine/store/upkeep.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <exception>

#include "glyphd/error.h"

namespace glyphd {
namespace {

// A smaller segment is soon replaced, and costs its first scan next to nothing.
constexpr std::uint32_t kWorthPreparing = 512;

}  // namespace

Upkeep::Upkeep(const Versions& versions, Backend& backend, std::function<void(Merge)> deliver)
    : versions_(versions), backend_(backend), deliver_(std::move(deliver)) {
  for (std::string& name : versions.Names()) waiting_.push_back(std::move(name));
  first_turns_ = waiting_.size();
  thread_ = std::thread([this] { Run(); });
}

Upkeep::~Upkeep() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Upkeep::Changed(const std::string& library) {
  const std::lock_guard lock(mutex_);
  if (merging_.contains(library) || std::ranges::find(waiting_, library) != waiting_.end()) return;
  waiting_.push_back(library);
  wake_.notify_one();
}

void Upkeep::Applied(const std::string& library) {
  {
    const std::lock_guard lock(mutex_);
    merging_.erase(library);
  }
  Changed(library);
}

void Upkeep::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    const std::string name = std::move(waiting_.front());
    waiting_.pop_front();
    if (merging_.contains(name)) continue;
    lock.unlock();
    try {
      Attend(name);
    } catch (const std::exception& failure) {
      spdlog::warn("library '{}' is left unmerged until its next change: {}", name, failure.what());
    }
    if (first_turns_ > 0) --first_turns_;
    lock.lock();
  }
}

void Upkeep::Attend(const std::string& name) {
  const Version version = versions_.Find(name);
  if (!version.library) return;
  const Snapshot& library = *version.library;
  for (const Part& part : library.Parts()) Prepare(library.GetModel(), part.GetSegment());
  if (!library.WantsMerge()) return;

  std::shared_ptr<const Segment> merged = library.BuildMerged();
  if (merged) Prepare(library.GetModel(), *merged);
  {
    const std::lock_guard lock(mutex_);
    merging_.insert(name);
  }
  deliver_({name, version.lineage, std::move(merged)});
}

// A backend attaches what it prepares to the model and the segment, so asking again costs only a look-up.
void Upkeep::Prepare(const Model& model, const Segment& segment) {
  if (segment.Size() < kWorthPreparing && backend_.Ready(model)) return;
  try {
    backend_.Prepare(model, segment);
  } catch (const Error& error) {
    spdlog::warn("cannot prepare the {} backend: {}", backend_.Name(), error.what());
  }
}

}  // namespace glyphd
