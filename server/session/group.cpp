#include "server/session/group.h"

namespace glyphd {

bool Group::Add(const Command& command, std::size_t max_bytes) {
  std::size_t size = bytes_.size() + sizeof(std::size_t) * (word_sizes_.size() + Size() + command.size() + 1);
  for (std::size_t index = 0; index < command.size(); ++index) size += command[index].size();
  if (overflowed_ || size > max_bytes) {
    std::string().swap(bytes_);
    word_sizes_.clear();
    word_counts_.clear();
    overflowed_ = true;
    return false;
  }
  word_counts_.push_back(command.size());
  for (std::size_t index = 0; index < command.size(); ++index) {
    word_sizes_.push_back(command[index].size());
    bytes_ += command[index];
  }
  return true;
}

Command* Group::Next() {
  if (word_counts_.empty()) return nullptr;
  command_.Clear();
  while (command_.size() < word_counts_.front()) {
    command_.Push({bytes_.data() + taken_, word_sizes_.front()});
    taken_ += word_sizes_.front();
    word_sizes_.pop_front();
  }
  word_counts_.pop_front();
  return &command_;
}

}  // namespace glyphd
