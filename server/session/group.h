// The commands between MULTI and EXEC.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include "proto/resp_request.h"

namespace glyphd {

class Group {
 public:
  // Returns false, and from then on holds nothing, once the group would pass `max_bytes`.
  bool Add(const Command& command, std::size_t max_bytes);
  [[nodiscard]] bool Overflowed() const { return overflowed_; }
  [[nodiscard]] std::size_t Size() const { return word_counts_.size(); }

  // Takes the first command, or gives null. It lasts until the next call.
  Command* Next();

 private:
  std::string bytes_;
  std::deque<std::size_t> word_sizes_;
  std::deque<std::size_t> word_counts_;
  std::size_t taken_ = 0;
  bool overflowed_ = false;
  Command command_;
};

}  // namespace glyphd
