// Data that a backend derives from an immutable object, such as its copy on a device, and that dies with the object.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>

#include "engine/model/mutex.h"

namespace glyphd {

// Names one kind of attachment for one owner. No two keys are ever equal.
template <typename T>
struct AttachmentKey;

// Safe from any thread.
class Attachments {
 public:
  // Null until Get has made it.
  template <typename T>
  [[nodiscard]] std::shared_ptr<const T> Find(const AttachmentKey<T>& key) const {
    const Lock lock(mutex_);
    const auto found = values_.find(key.serial);
    return found == values_.end() ? nullptr : std::static_pointer_cast<const T>(found->second);
  }

  // `make` returns a T. It runs outside the lock, so that it never holds up Find; if two threads race, the first wins.
  template <typename T, typename Make>
  const T& Get(const AttachmentKey<T>& key, Make make) const {
    if (const auto found = Find(key)) return *found;
    std::shared_ptr<const void> made = std::make_shared<const T>(make());
    const Lock lock(mutex_);
    return *static_cast<const T*>(values_.try_emplace(key.serial, std::move(made)).first->second.get());
  }

  static std::uint64_t NextSerial() {
    static std::atomic<std::uint64_t> next = 0;
    return next++;
  }

 private:
  mutable Mutex mutex_;
  mutable std::map<std::uint64_t, std::shared_ptr<const void>> values_ GUARDED_BY(mutex_);
};

template <typename T>
struct AttachmentKey {
  std::uint64_t serial = Attachments::NextSerial();
};

}  // namespace glyphd
