#include "proto/resp_writer.h"

#include <algorithm>
#include <charconv>

namespace glyphd {

void ReplyWriter::Status(std::string_view text) {
  Append("+");
  Append(text);
  Append("\r\n");
}

void ReplyWriter::Failure(const Error& error) {
  const std::size_t start = size_;
  Append("-");
  Append(Name(error.Kind()));
  Append(" ");
  Append(error.what());
  const auto breaks_line = [](char character) { return character == '\r' || character == '\n'; };
  std::replace_if(buffer_.get() + start, buffer_.get() + size_, breaks_line, ' ');
  Append("\r\n");
}

void ReplyWriter::Null() { Append(protocol_ == Protocol::kResp3 ? "_\r\n" : "$-1\r\n"); }

void ReplyWriter::Map(std::size_t pairs) {
  if (protocol_ == Protocol::kResp3) {
    Header('%', pairs);
  } else {
    Array(2 * pairs);
  }
}

char* ReplyWriter::WriteNumber(char* at, std::int64_t value) {
  return std::to_chars(at, at + kLongestHeader - 3, value).ptr;
}

void ReplyWriter::Append(std::string_view bytes) {
  Reserve(bytes.size());
  std::ranges::copy(bytes, buffer_.get() + size_);
  size_ += bytes.size();
}

void ReplyWriter::Grow(std::size_t more) {
  const std::size_t capacity = std::max(size_ + more + kLongestHeader, 2 * capacity_);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::ranges::copy(Bytes(), larger.get());
  buffer_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace glyphd
