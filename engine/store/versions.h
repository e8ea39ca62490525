// The present version of each library.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/library/snapshot.h"

namespace glyphd {

struct Version {
  std::shared_ptr<const Snapshot> library;  // Null where there is none, or its file could not be loaded
  std::string fault;                        // Why it could not
  std::uint64_t lineage = 0;                // The same for all versions that changes have made from one another
};

// Safe from any thread. The lock is held only to copy a pointer, never while a library is made or freed.
class Versions {
 public:
  [[nodiscard]] Version Find(std::string_view name) const {
    const std::lock_guard lock(mutex_);
    const auto found = versions_.find(name);
    return found == versions_.end() ? Version{} : found->second;
  }

  [[nodiscard]] std::vector<std::string> Names() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names;
    names.reserve(versions_.size());
    for (const auto& [name, version] : versions_) names.push_back(name);
    return names;
  }

  [[nodiscard]] std::size_t Count() const {
    const std::lock_guard lock(mutex_);
    return versions_.size();
  }

  void Publish(const std::string& name, Version version) {
    const std::lock_guard lock(mutex_);
    std::swap(versions_[name], version);
  }

  void Withdraw(const std::string& name) {
    const Version freed_after_the_lock = Find(name);
    const std::lock_guard lock(mutex_);
    versions_.erase(name);
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Version, std::less<>> versions_;
};

}  // namespace glyphd
