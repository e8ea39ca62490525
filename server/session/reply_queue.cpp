#include "server/session/reply_queue.h"

#include <algorithm>
#include <utility>

namespace glyphd {
namespace {

// Replies are kept in blocks of about this size, so that memory is given back as they are sent.
constexpr std::size_t kTailBytes = 64 * 1024;

}  // namespace

ReplyBlock ReplyBlock::TakeFrom(ReplyWriter& writer) {
  const auto owner = std::make_shared<ReplyWriter>(writer.GetProtocol());
  std::swap(*owner, writer);
  return {owner, owner->Bytes()};
}

void ReplyQueue::MoveTailToSlot() {
  if (tail_.Size() == 0) return;
  slots_.push_back({.blocks = std::vector<ReplyBlock>(1)});
  ReplyBlock& block = slots_.back().blocks[0] = ReplyBlock::TakeFrom(tail_);
  block.bytes.remove_prefix(std::exchange(tail_sent_, 0));
  slot_bytes_ += block.bytes.size();
}

ReplyWriter& ReplyQueue::Tail(Protocol protocol) {
  if (tail_.Size() >= kTailBytes) MoveTailToSlot();
  tail_.SetProtocol(protocol);
  return tail_;
}

ReplyQueue::Place ReplyQueue::Open() {
  MoveTailToSlot();
  slots_.push_back({.open = true});
  ++open_;
  return first_ + slots_.size() - 1;
}

void ReplyQueue::Fill(Place place, std::vector<ReplyBlock> blocks) {
  if (blocks.empty() && place + 1 == first_ + slots_.size()) return Withdraw();
  for (const ReplyBlock& block : blocks) slot_bytes_ += block.bytes.size();
  slots_[place - first_] = {.blocks = std::move(blocks)};
  --open_;
}

void ReplyQueue::Withdraw() {
  slots_.pop_back();
  --open_;
}

std::size_t ReplyQueue::Sendable(std::span<std::string_view> views) const {
  std::size_t count = 0;
  for (const Slot& slot : slots_) {
    if (slot.open) return count;
    for (const ReplyBlock& block : std::span(slot.blocks).subspan(slot.sent)) {
      if (!block.bytes.empty()) views[count++] = block.bytes;
      if (count == views.size()) return count;
    }
  }
  if (tail_.Size() > tail_sent_) views[count++] = tail_.Bytes().substr(tail_sent_);
  return count;
}

void ReplyQueue::Sent(std::size_t bytes) {
  for (; !slots_.empty(); slots_.pop_front(), ++first_) {
    Slot& slot = slots_.front();
    if (slot.open) return;
    for (; slot.sent < slot.blocks.size(); slot.blocks[slot.sent++] = {}) {
      std::string_view& rest = slot.blocks[slot.sent].bytes;
      const std::size_t taken = std::min(bytes, rest.size());
      rest.remove_prefix(taken);
      bytes -= taken;
      slot_bytes_ -= taken;
      if (!rest.empty()) return;
    }
  }
  tail_sent_ += bytes;
  if (tail_sent_ < tail_.Size()) return;
  if (tail_.Capacity() > kTailBytes) tail_ = ReplyWriter();
  tail_.Truncate(tail_sent_ = 0);
}

}  // namespace glyphd
