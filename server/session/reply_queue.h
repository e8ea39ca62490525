// A connection's replies, in the order of its commands, however their work finishes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>

#include "proto/resp_writer.h"

namespace glyphd {

class ReplyQueue {
 public:
  using Place = std::uint64_t;

  [[nodiscard]] Protocol GetProtocol() const { return protocol_; }
  // For the replies to later commands.
  void SetProtocol(Protocol protocol) { protocol_ = protocol; }

  // Where a reply that is known now goes. The reference lasts until the next call.
  ReplyWriter& Tail();
  // Keeps a place for replies that come later; what follows it waits until it is closed.
  Place Open();
  ReplyWriter& At(Place place);
  void Close(Place place);

  // Fills `pieces` with what can be sent now, and returns how many there are. They last until the next change.
  std::size_t Sendable(std::span<std::string_view> pieces) const;
  void Sent(std::size_t bytes);

  [[nodiscard]] bool Empty() const { return open_ == 0 && Unsent() == 0; }
  [[nodiscard]] bool Waiting() const { return open_ > 0; }
  [[nodiscard]] std::size_t Unsent() const { return settled_ + (lent_ != nullptr ? lent_->Size() : 0) - sent_; }
  void Clear();

 private:
  struct Slot {
    ReplyWriter writer;
    bool open;
  };

  ReplyWriter& Lend(ReplyWriter* writer);

  std::deque<Slot> slots_;
  Place first_ = 0;
  std::size_t open_ = 0;
  std::size_t sent_ = 0;         // Of the first slot
  ReplyWriter* lent_ = nullptr;  // The one writer that may be growing
  std::size_t settled_ = 0;      // The sizes of all the others
  Protocol protocol_ = Protocol::kResp2;
};

}  // namespace glyphd
