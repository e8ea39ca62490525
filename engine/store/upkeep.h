// The slow work that keeps libraries fast and small, on a thread of its own: merging segments, having them prepared
// for scoring, and returning freed memory to the system.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "engine/model/mutex.h"
#include "engine/store/versions.h"

namespace glyphd {

struct Merge {
  std::string library;
  std::uint64_t lineage;
  std::shared_ptr<const Segment> segment;
};

// Every member is safe from any thread.
class Upkeep {
 public:
  using Prepare = std::function<void(const Model&, const Segment&)>;

  // `deliver` hands a merge to the writer. The library is then left alone until Applied.
  Upkeep(const Versions& versions, Prepare prepare, std::function<void(Merge)> deliver);
  // Waits only for the library that is being worked on.
  ~Upkeep();
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;

  // Tells of a new version of a library, or that it was dropped.
  void Changed(const std::string& library, bool just_loaded = false) noexcept;
  // Tells that a delivered merge has been applied or thrown away.
  void Applied(const std::string& library) noexcept;
  // Whether every library that was loaded has been prepared.
  [[nodiscard]] bool Prepared() const { return unprepared_ == 0; }

 private:
  struct Task {
    std::string library;
    bool just_loaded;
  };

  void Run();
  std::optional<Task> NextTask();
  void Do(const Task& task);

  const Versions& versions_;
  Prepare prepare_;
  std::function<void(Merge)> deliver_;
  std::atomic<std::size_t> unprepared_ = 0;
  bool trim_when_idle_ = false;  // Only its own thread uses this

  Mutex mutex_;
  std::condition_variable wake_;
  std::list<Task> waiting_ GUARDED_BY(mutex_);
  std::list<std::string> merging_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace glyphd
