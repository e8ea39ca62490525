// The labels of a library, by id.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

namespace glyphd {

inline constexpr std::size_t kMaxLabelBytes = 255;

// Throws Error (kInvalid) unless `label` is UTF-8 of at most kMaxLabelBytes.
void CheckLabel(std::string_view label);

// Copies share their pages, and a change replaces only the pages it touches.
class Labels {
 public:
  struct Change {
    std::uint32_t id;
    std::string_view label;
  };

  // Empty where there is none. The view lasts until this object is changed.
  [[nodiscard]] std::string_view Get(std::uint32_t id) const;
  // `changes` ascend by id, without repeats.
  void Set(const std::vector<Change>& changes);

 private:
  struct Page;
  struct Shelf;

  std::map<std::uint32_t, std::shared_ptr<const Shelf>> shelves_;
};

}  // namespace glyphd
