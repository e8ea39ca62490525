// The present version of each library.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/library/snapshot.h"
#include "engine/model/mutex.h"
#include "glyphd/error.h"

namespace glyphd {

struct Version {
  std::shared_ptr<const Snapshot> library;  // Null where there is none, or its file is not loaded
  std::optional<Error> fault;               // Why it is not
  std::uint64_t lineage = 0;                // Changes when the library is replaced by another of the same name
};

// Safe from any thread. The lock is held only to copy a pointer, never while a library is made or freed.
class Versions {
 public:
  [[nodiscard]] Version Find(std::string_view name) const {
    const Lock lock(mutex_);
    const auto found = versions_.find(name);
    return found == versions_.end() ? Version{} : found->second;
  }

  [[nodiscard]] std::vector<std::string> Names() const {
    const Lock lock(mutex_);
    std::vector<std::string> names;
    names.reserve(versions_.size());
    for (const auto& [name, version] : versions_) names.push_back(name);
    return names;
  }

  [[nodiscard]] std::size_t Count() const {
    const Lock lock(mutex_);
    return versions_.size();
  }

  // Calls `save` first. Nothing can fail after that, so a version that was saved is always published.
  template <typename Save = void (*)()>
  void Publish(const std::string& name, const Version& version, Save save = [] {}) {
    Map staged = {{name, version}};
    save();
    Map::node_type old;
    const Lock lock(mutex_);
    old = versions_.extract(name);
    versions_.merge(staged);
  }

  void Withdraw(const std::string& name) {
    Map::node_type old;
    const Lock lock(mutex_);
    old = versions_.extract(name);
  }

 private:
  using Map = std::map<std::string, Version, std::less<>>;

  mutable Mutex mutex_;
  Map versions_ GUARDED_BY(mutex_);
};

}  // namespace glyphd
