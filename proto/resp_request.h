// Turns the bytes of a connection into commands: RESP arrays of bulk strings, and inline lines.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "glyphd/error.h"
#include "glyphd/record.h"

namespace glyphd {

// A command's name and arguments.
class Command {
 public:
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  std::string_view operator[](std::size_t index) const { return words_[index]; }

  // A large word is read into storage of its own, aligned for records, which others may share. Null for other words.
  [[nodiscard]] std::shared_ptr<const void> StorageOf(std::size_t index) const {
    return !large_.empty() && FindLarge(index) < large_.size() ? large_[FindLarge(index)].storage : nullptr;
  }
  // Whether there was no memory for one of its words, which is then empty.
  [[nodiscard]] bool Lost() const;
  // The word's size is a multiple of a record's. It may not be used again.
  void AppendRecords(std::size_t index, std::vector<Record>& records);

  void Clear();
  void Push(std::string_view word) { words_.push_back(word); }

 private:
  friend class RequestParser;

  struct Large {
    std::size_t index;
    std::shared_ptr<std::vector<Record>> storage;  // Null if the word is lost
  };

  [[nodiscard]] std::size_t FindLarge(std::size_t index) const;

  std::vector<std::string_view> words_;
  std::vector<Large> large_;
};

struct FrameLimits {
  std::size_t bytes;
  std::size_t arguments;
};

// Read into Space(), call Filled(), then call Next() until it gives null. Memory follows the bytes that have arrived,
// not the lengths that they announce.
class RequestParser {
 public:
  // Never empty. It ends the life of the last command.
  std::span<char> Space();
  void Filled(std::size_t bytes);

  // The next whole command, never an empty one, or null. It lasts until the next call of Next or Space.
  // Throws Error, kInvalid for broken framing or kLimit, after which the rest of the stream cannot be parsed.
  Command* Next(const FrameLimits& limits);

  // A pipeline mostly repeats one command with other data. If the next frame has arrived, and is the last one again but
  // for the bytes of these two words (or one: `first` <= `second`), this takes it and updates the command, unparsed.
  bool NextAlike(std::size_t first, std::size_t second);

 private:
  enum class Step { kStart, kLine, kLength, kBytes, kLargeEnd };

  // Whether a word large enough for storage of its own has partly arrived.
  [[nodiscard]] bool InLargeWord() const { return large_filled_ < large_size_; }
  bool ReadLength(std::size_t& length);
  bool ReadWords(const FrameLimits& limits);
  bool ReadLine(const FrameLimits& limits);
  void StartLargeWord();
  void MoveFrame(std::size_t capacity);

  std::unique_ptr<char[]> buffer_;
  std::size_t capacity_ = 0;
  std::size_t frame_ = 0;     // Where the unfinished frame starts
  std::size_t position_ = 0;  // The first byte not yet parsed
  std::size_t end_ = 0;
  std::size_t offered_ = 0;
  std::size_t read_size_ = 0;

  Step step_ = Step::kStart;
  std::size_t words_left_ = 0;
  std::size_t word_size_ = 0;
  std::size_t frame_size_ = 0;
  std::size_t large_size_ = 0;
  std::size_t large_filled_ = 0;
  Command command_;
};

}  // namespace glyphd
