#include "server/session/reply_queue.h"

#include <algorithm>

namespace glyphd {
namespace {

// Replies are kept in pieces of about this size, so that memory is given back as they are sent.
constexpr std::size_t kReplyPiece = 64 * 1024;

}  // namespace

ReplyWriter& ReplyQueue::Lend(ReplyWriter* writer) {
  if (lent_ != nullptr) settled_ += lent_->Size();
  settled_ -= writer->Size();
  lent_ = writer;
  return *writer;
}

ReplyWriter& ReplyQueue::Tail() {
  if (slots_.empty() || slots_.back().open || slots_.back().writer.Size() >= kReplyPiece) {
    slots_.push_back({.writer = ReplyWriter(), .open = false});
  }
  slots_.back().writer.SetProtocol(protocol_);
  return Lend(&slots_.back().writer);
}

ReplyQueue::Place ReplyQueue::Open() {
  slots_.push_back({.writer = ReplyWriter(protocol_), .open = true});
  ++open_;
  return first_ + slots_.size() - 1;
}

ReplyWriter& ReplyQueue::At(Place place) { return Lend(&slots_[place - first_].writer); }

void ReplyQueue::Close(Place place) {
  slots_[place - first_].open = false;
  --open_;
}

std::size_t ReplyQueue::Sendable(std::span<std::string_view> pieces) const {
  std::size_t count = 0;
  std::size_t skip = sent_;
  for (const Slot& slot : slots_) {
    if (slot.writer.Size() > skip) pieces[count++] = slot.writer.Bytes().substr(skip);
    if (slot.open || count == pieces.size()) break;
    skip = 0;
  }
  return count;
}

void ReplyQueue::Sent(std::size_t bytes) {
  sent_ += bytes;
  while (!slots_.empty() && !slots_.front().open && sent_ >= slots_.front().writer.Size()) {
    ReplyWriter& writer = Lend(&slots_.front().writer);
    sent_ -= writer.Size();
    if (slots_.size() == 1 && writer.Capacity() <= kReplyPiece) {
      writer.Truncate(0);
      return;
    }
    lent_ = nullptr;
    slots_.pop_front();
    ++first_;
  }
}

void ReplyQueue::Clear() { *this = ReplyQueue(); }

}  // namespace glyphd
