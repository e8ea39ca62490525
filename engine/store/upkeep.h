// The slow work that keeps libraries fast, on a thread of its own: merging segments, and preparing the backend.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "engine/scoring/backend.h"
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
  // Starts on the libraries that `versions` holds now. `deliver` hands a merge to whoever may apply it; that library
  // is left alone until Applied.
  Upkeep(const Versions& versions, Backend& backend, std::function<void(Merge)> deliver);
  // Waits only for the library in hand.
  ~Upkeep();
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;

  // Tells of a new version.
  void Changed(const std::string& library);
  // Tells that a delivered merge has been applied or thrown away.
  void Applied(const std::string& library);
  // Whether the libraries that were there at the start have all had their turn.
  [[nodiscard]] bool Prepared() const { return first_turns_ == 0; }

 private:
  void Run();
  void Attend(const std::string& name);
  void Prepare(const Model& model, const Segment& segment);

  const Versions& versions_;
  Backend& backend_;
  std::function<void(Merge)> deliver_;
  std::atomic<std::size_t> first_turns_ = 0;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::string> waiting_;
  std::set<std::string> merging_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace glyphd
