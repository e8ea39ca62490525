// Data that a backend derives from an immutable object, such as its copy on a device, and that dies with the object.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace glyphd {

// Names one kind of attachment for one owner. No two keys are ever equal.
template <typename T>
struct AttachmentKey;

// Safe from any thread, without a lock: a list that only grows.
class Attachments {
 public:
  Attachments() = default;
  Attachments(const Attachments&) = delete;
  Attachments& operator=(const Attachments&) = delete;
  ~Attachments() {
    for (const Node* node = newest_; node != nullptr;) delete std::exchange(node, node->older);
  }

  // Null until Get has made it.
  template <typename T>
  [[nodiscard]] const T* Find(const AttachmentKey<T>& key) const {
    const Node* node = newest_;
    while (node != nullptr && node->serial != key.serial) node = node->older;
    return node != nullptr ? static_cast<const T*>(node->value.get()) : nullptr;
  }

  // `make` returns a T. If two threads race, the first wins.
  template <typename T, typename Make>
  const T& Get(const AttachmentKey<T>& key, Make make) const {
    if (const T* found = Find(key)) return *found;
    auto node = std::make_unique<Node>(Node{key.serial, std::make_shared<const T>(make()), newest_});
    do {
      if (const T* found = Find(key)) return *found;
    } while (!newest_.compare_exchange_weak(node->older, node.get()));
    return *static_cast<const T*>(node.release()->value.get());
  }

  static std::uint64_t NextSerial() {
    static std::atomic<std::uint64_t> next = 0;
    return next++;
  }

 private:
  struct Node {
    std::uint64_t serial;
    std::shared_ptr<const void> value;
    const Node* older;
  };

  mutable std::atomic<const Node*> newest_ = nullptr;
};

template <typename T>
struct AttachmentKey {
  std::uint64_t serial = Attachments::NextSerial();
};

}  // namespace glyphd
