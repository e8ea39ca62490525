// A connection's replies, in the order of its commands, however their work finishes.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "proto/resp_writer.h"

namespace glyphd {

// Bytes to send from where they lie, and what keeps them there until then.
struct ReplyBlock {
  // Takes what `writer` holds, and leaves it empty.
  static ReplyBlock TakeFrom(ReplyWriter& writer);

  std::shared_ptr<const void> owner;
  std::string_view bytes;
};

class ReplyQueue {
 public:
  using Place = std::uint64_t;

  // Where a reply that is known now goes. The reference lasts until the next call.
  ReplyWriter& Tail(Protocol protocol);
  // Keeps a place for replies that come later. What follows it waits until it is filled.
  Place Open();
  void Fill(Place place, std::vector<ReplyBlock> blocks);
  // Whether nothing follows the place. What is written to the tail then comes straight after its blocks.
  [[nodiscard]] bool IsLast(Place place) const { return place + 1 == first_ + slots_.size() && tail_.Size() == 0; }
  // Takes back the place that Open has just given.
  void Withdraw();

  // Fills `views` with what can be sent now, and returns how many there are. They last until the next change.
  std::size_t Sendable(std::span<std::string_view> views) const;
  void Sent(std::size_t bytes);

  [[nodiscard]] bool Empty() const { return open_ == 0 && Unsent() == 0; }
  [[nodiscard]] bool Waiting() const { return open_ > 0; }
  [[nodiscard]] std::size_t Unsent() const { return slot_bytes_ + tail_.Size() - tail_sent_; }

 private:
  struct Slot {
    bool open = false;
    std::vector<ReplyBlock> blocks;
    std::size_t sent = 0;  // Whole blocks
  };

  void MoveTailToSlot();

  std::deque<Slot> slots_;
  ReplyWriter tail_;  // It follows all the slots
  Place first_ = 0;
  std::size_t open_ = 0;
  std::size_t slot_bytes_ = 0;
  std::size_t tail_sent_ = 0;
};

}  // namespace glyphd
