#include "proto/resp_request.h"

#include <fmt/core.h>

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

#include "proto/resp_inline.h"

namespace glyphd {
namespace {

constexpr std::size_t kSmallestRead = 4 * 1024;
constexpr std::size_t kLargestRead = 256 * 1024;
constexpr std::size_t kLargeWord = 32 * 1024;
constexpr std::size_t kHugePage = 2 * 1024 * 1024;
constexpr std::size_t kLargestStep = 1024 * 1024;
constexpr std::size_t kMostKeptBytes = 8 * 1024 * 1024;
constexpr std::size_t kMostDigits = 18;
constexpr std::size_t kWordsWorthKeeping = 4096;
constexpr char kTlsHandshake = 0x16;

[[noreturn]] void FailFraming(std::string_view cause) {
  throw Error(ErrorKind::kInvalid, fmt::format("protocol error: {}", cause));
}

[[noreturn]] void FailFrameSize(const FrameLimits& limits) {
  throw Error(
      ErrorKind::kLimit,
      fmt::format("a command may have {} bytes: send fewer records at a time, or raise max_frame", limits.bytes));
}

[[noreturn]] void FailArguments(const FrameLimits& limits) {
  throw Error(ErrorKind::kLimit,
              fmt::format("a command may have {} arguments: send fewer, or raise max_arguments", limits.arguments));
}

std::size_t RecordsToHold(std::size_t bytes) { return (bytes + sizeof(Record) - 1) / sizeof(Record); }

// Faulting in small pages would add a twentieth to the time that the records take to score.
void PreferHugePages(std::vector<Record>& storage) {
  void* start = storage.data();
  std::size_t bytes = storage.capacity() * sizeof(Record);
  if (bytes > 8 * kHugePage && std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

// A vector sets every record before it can be read into, which adds an eighth to a large command's time on a GPU. So
// each thread uses its last storage again, once nobody else holds that.
std::shared_ptr<std::vector<Record>> StorageFor(std::size_t bytes) {
  thread_local std::shared_ptr<std::vector<Record>> last;
  if (bytes > kMostKeptBytes) return std::make_shared<std::vector<Record>>();
  const bool fits = last.use_count() == 1 && last->capacity() / 2 <= RecordsToHold(bytes);
  std::atomic_thread_fence(std::memory_order_acquire);  // After the other holders' reads
  return fits ? last : last = std::make_shared<std::vector<Record>>();
}

}  // namespace

std::size_t Command::FindLarge(std::size_t index) const {
  return std::ranges::find(large_, index, &Large::index) - large_.begin();
}

bool Command::Lost() const {
  return std::ranges::any_of(large_, [](const Large& word) { return !word.storage; });
}

void Command::AppendRecords(std::size_t index, std::vector<Record>& records) {
  if (records.empty() && StorageOf(index)) {
    records = std::move(*large_[FindLarge(index)].storage);
    return;
  }
  const std::string_view word = words_[index];
  if (word.size() == sizeof(Record)) {
    std::memcpy(&records.emplace_back(), word.data(), sizeof(Record));
  } else if (!word.empty()) {
    const std::size_t before = records.size();
    records.resize(before + word.size() / sizeof(Record));
    std::memcpy(&records[before], word.data(), word.size());
  }
}

void Command::Clear() {
  if (words_.capacity() > kWordsWorthKeeping) words_ = std::vector<std::string_view>();
  words_.clear();
  large_.clear();
}

std::span<char> RequestParser::Space() {
  if (InLargeWord() && !command_.large_.back().storage) {
    thread_local std::array<char, kLargeWord> waste;
    return std::span(waste).first(std::min(waste.size(), large_size_ - large_filled_));
  }
  if (InLargeWord()) {
    std::vector<Record>& storage = *command_.large_.back().storage;
    if (storage.size() * sizeof(Record) == large_filled_) {
      const std::size_t step = std::clamp(large_filled_, 2 * kLargeWord, kLargestStep);
      if (large_filled_ < kHugePage && large_filled_ + step >= kHugePage) PreferHugePages(storage);
      storage.resize(RecordsToHold(std::min(large_size_, large_filled_ + step)));
    }
    return {reinterpret_cast<char*>(storage.data()) + large_filled_,
            std::min(large_size_, storage.size() * sizeof(Record)) - large_filled_};
  }
  if (step_ == Step::kStart) {
    command_.Clear();
    frame_ = position_;
  }
  read_size_ = std::max(read_size_, kSmallestRead);
  const std::size_t held = end_ - frame_;
  if (held == 0) frame_ = position_ = end_ = 0;
  if (held == 0 && capacity_ > 4 * kLargestRead) {
    MoveFrame(2 * read_size_);
  } else if (capacity_ - end_ < read_size_) {
    MoveFrame(held + read_size_ <= capacity_ ? capacity_ : 2 * (held + read_size_));
  }
  offered_ = read_size_;
  return {buffer_.get() + end_, offered_};
}

void RequestParser::Filled(std::size_t bytes) {
  if (InLargeWord()) {
    large_filled_ += bytes;
    return;
  }
  end_ += bytes;
  if (bytes == offered_) read_size_ = std::min(kLargestRead, 4 * read_size_);
}

// Puts the unfinished frame at the start of a buffer of this capacity.
void RequestParser::MoveFrame(std::size_t capacity) {
  std::unique_ptr<char[]> fresh;
  if (capacity != capacity_) fresh = std::make_unique_for_overwrite<char[]>(capacity);
  char* target = fresh ? fresh.get() : buffer_.get();
  const char* source = buffer_.get() + frame_;
  if (end_ > frame_) std::memmove(target, source, end_ - frame_);
  auto large = command_.large_.begin();
  for (std::size_t index = 0; index < command_.size(); ++index) {
    std::string_view& word = command_.words_[index];
    if (large != command_.large_.end() && large->index == index) {
      ++large;
    } else {
      word = {target + (word.data() - source), word.size()};
    }
  }
  if (fresh) buffer_ = std::move(fresh);
  capacity_ = capacity;
  position_ -= frame_;
  end_ -= frame_;
  frame_ = 0;
}

// Reads a line such as "$48\r\n", whose first character the caller has checked.
inline bool RequestParser::ReadLength(std::size_t& length) {
  const char* const first = buffer_.get() + position_ + 1;
  const char* const end = buffer_.get() + end_;
  const char* at = first;
  std::size_t value = 0;
  for (; at != end && *at >= '0' && *at <= '9'; ++at) value = value * 10 + (*at - '0');
  const auto digits = static_cast<std::size_t>(at - first);
  if (digits > kMostDigits) FailFraming("a length has too many digits");
  if (at == end || (*at == '\r' && at + 1 == end)) return false;
  if (digits == 0 || at[0] != '\r' || at[1] != '\n') FailFraming("a length must be digits followed by CR LF");
  position_ += digits + 3;
  frame_size_ += digits + 3;
  length = value;
  return true;
}

void RequestParser::StartLargeWord() {
  large_size_ = word_size_;
  large_filled_ = end_ - position_;
  auto storage = StorageFor(word_size_);
  try {
    storage->reserve(RecordsToHold(word_size_));  // Address space only: pages are taken as they are written
    storage->resize(std::clamp(storage->size(), RecordsToHold(large_filled_), RecordsToHold(word_size_)));
    std::copy_n(buffer_.get() + position_, large_filled_, reinterpret_cast<char*>(storage->data()));
  } catch (const std::bad_alloc&) {
    storage = nullptr;
  }
  command_.large_.push_back({command_.size(), storage});
  command_.Push(storage ? std::string_view(reinterpret_cast<const char*>(storage->data()), word_size_) : "");
  end_ = position_;
  read_size_ = kSmallestRead;  // The next command is likely large too, and what the buffer takes of it is copied
  word_size_ = 0;
  step_ = Step::kLargeEnd;
}

inline bool RequestParser::ReadWords(const FrameLimits& limits) {
  for (; words_left_ > 0; --words_left_) {
    if (step_ == Step::kLength) {
      if (position_ == end_) return false;
      if (buffer_[position_] != '$') FailFraming("every argument must be a bulk string, starting with $");
      if (!ReadLength(word_size_)) return false;
      frame_size_ += word_size_ + 2;
      if (frame_size_ > limits.bytes) FailFrameSize(limits);
      step_ = Step::kBytes;
      if (word_size_ >= kLargeWord && word_size_ > end_ - position_) StartLargeWord();
    }
    if (end_ - position_ < word_size_ + 2) return false;
    const char* word = buffer_.get() + position_;
    if (word[word_size_] != '\r' || word[word_size_ + 1] != '\n') FailFraming("an argument is longer than its length");
    if (step_ == Step::kBytes) command_.words_.emplace_back(word, word_size_);
    position_ += word_size_ + 2;
    step_ = Step::kLength;
  }
  return true;
}

bool RequestParser::ReadLine(const FrameLimits& limits) {
  char* const line = buffer_.get() + frame_;
  char* const end = buffer_.get() + end_;
  char* const newline = std::find(buffer_.get() + position_, end, '\n');
  if (static_cast<std::size_t>(newline - line) >= limits.bytes) FailFrameSize(limits);
  position_ = newline - buffer_.get();
  if (newline == end) return false;
  ++position_;
  std::span<char> rest(line, newline);
  while (const auto word = TakeInlineWord(rest)) {
    if (command_.size() == limits.arguments) FailArguments(limits);
    command_.Push(*word);
  }
  return true;
}

Command* RequestParser::Next(const FrameLimits& limits) {
  while (true) {
    if (step_ == Step::kStart) {
      command_.Clear();
      frame_ = position_;
      frame_size_ = 0;
      if (position_ == end_) return nullptr;
      if (buffer_[position_] == '*') {
        if (!ReadLength(words_left_)) return nullptr;
        if (words_left_ > limits.arguments) FailArguments(limits);
        step_ = Step::kLength;
      } else {
        if (buffer_[position_] == kTlsHandshake) FailFraming("the client speaks TLS, which is off on this socket");
        step_ = Step::kLine;
      }
    }
    if (!(step_ == Step::kLine ? ReadLine(limits) : ReadWords(limits))) return nullptr;
    step_ = Step::kStart;
    if (command_.size() > 0) return &command_;
  }
}

bool RequestParser::NextAlike(std::size_t first, std::size_t second) {
  // The sizes differ for an inline line, and where a word was read elsewhere.
  const std::size_t size = position_ - frame_;
  if (size != frame_size_ || end_ - position_ < size) return false;
  const auto repeats = [size](const char* from, const char* to) {
    return std::memcmp(from, from + size, to - from) == 0;
  };
  const std::string_view low = command_[first];
  const std::string_view high = command_[second];
  if (!repeats(buffer_.get() + frame_, low.data()) ||
      (first != second && !repeats(low.data() + low.size(), high.data())) ||
      !repeats(high.data() + high.size(), buffer_.get() + position_)) {
    return false;
  }
  for (std::string_view& word : command_.words_) word = {word.data() + size, word.size()};
  frame_ = position_;
  position_ += size;
  return true;
}

}  // namespace glyphd
