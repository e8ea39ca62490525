// Slows those who guess at the password, however many connections they use.
#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <string>

#include "engine/model/mutex.h"

namespace glyphd {

// After a few wrong passwords, a source gets one try in each kPause. Its right ones wait too, or the wait would tell
// them apart; but they cost nothing, and other sources never wait. Safe from any thread.
class WrongPasswords {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds kPause{200};
  static constexpr int kFreeTries = 10;
  static constexpr std::size_t kMostSources = 4096;  // Any more count as one

  // No password of this source may be checked before then.
  [[nodiscard]] Clock::time_point NextTry(const std::string& source) const {
    const Lock lock(mutex_);
    const auto found = forgiven_.find(KeyOf(source));
    return found == forgiven_.end() ? Clock::time_point::min() : found->second - (kFreeTries - 1) * kPause;
  }

  void Count(const std::string& source, Clock::time_point now) {
    const Lock lock(mutex_);
    if (forgiven_.size() >= kMostSources)
      std::erase_if(forgiven_, [now](const auto& each) { return each.second < now; });
    Clock::time_point& forgiven = forgiven_[KeyOf(source)];
    forgiven = std::max(forgiven, now) + kPause;
  }

 private:
  [[nodiscard]] std::string KeyOf(const std::string& source) const REQUIRES(mutex_) {
    return forgiven_.size() < kMostSources || forgiven_.contains(source) ? source : "";
  }

  mutable Mutex mutex_;
  std::map<std::string, Clock::time_point> forgiven_ GUARDED_BY(mutex_);  // When each has all its free tries again
};

}  // namespace glyphd
