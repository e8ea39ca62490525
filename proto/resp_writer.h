// Writes replies in RESP2 or RESP3.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "glyphd/error.h"

namespace glyphd {

enum class Protocol { kResp2 = 2, kResp3 = 3 };

class ReplyWriter {
 public:
  explicit ReplyWriter(Protocol protocol = Protocol::kResp2) : protocol_(protocol) {}

  [[nodiscard]] Protocol GetProtocol() const { return protocol_; }
  void SetProtocol(Protocol protocol) { protocol_ = protocol; }

  // `text` has no line break.
  void Status(std::string_view text);
  // Line breaks in the message become spaces.
  void Failure(const Error& error);
  void Integer(std::int64_t value) { Header(':', value); }
  void Null();
  // Each is followed by its elements; a map's are keys and values in turn.
  void Array(std::size_t elements) { Header('*', elements); }
  void Map(std::size_t pairs);

  void Bulk(std::string_view bytes) {
    Reserve(kLongestHeader + bytes.size() + 2);
    Header('$', bytes.size());
    char* const at = buffer_.get() + size_;
    if (!bytes.empty()) std::memcpy(at, bytes.data(), bytes.size());
    at[bytes.size()] = '\r';
    at[bytes.size() + 1] = '\n';
    size_ += bytes.size() + 2;
  }
  // What goes before and after a bulk string that is sent from elsewhere.
  void StartBulk(std::size_t bytes) { Header('$', bytes); }
  void EndBulk() { Append("\r\n"); }
  template <typename Value>
  void Packed(std::span<const Value> values) {
    Bulk({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }

  // The view lasts until the next change.
  [[nodiscard]] std::string_view Bytes() const { return {buffer_.get(), size_}; }
  [[nodiscard]] std::size_t Size() const { return size_; }
  [[nodiscard]] std::size_t Capacity() const { return capacity_; }
  // Takes back everything after the first `size` bytes.
  void Truncate(std::size_t size) { size_ = size; }
  void Reserve(std::size_t more) {
    if (capacity_ - size_ < more) Grow(more);
  }

 private:
  static constexpr std::size_t kLongestHeader = 23;

  void Header(char type, std::int64_t value) {
    Reserve(kLongestHeader);
    char* at = buffer_.get() + size_;
    *at++ = type;
    if (value >= 0 && value < 10) {
      *at++ = static_cast<char>('0' + value);
    } else {
      at = WriteNumber(at, value);
    }
    *at++ = '\r';
    *at++ = '\n';
    size_ = at - buffer_.get();
  }
  static char* WriteNumber(char* at, std::int64_t value);
  void Append(std::string_view bytes);
  void Grow(std::size_t more);

  Protocol protocol_;
  std::unique_ptr<char[]> buffer_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace glyphd
