#include "client/core/reply_parser.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "glyphd/error.h"

namespace glyphd::client {
namespace {

constexpr std::size_t kMaxReplyLine = 64 * 1024;
constexpr std::size_t kMaxReplyDepth = 32;
// An announced size is believed only this far; past it, memory follows the bytes that really come.
constexpr std::size_t kTrustedBytes = 16 * 1024 * 1024;
constexpr std::size_t kTrustedItems = 64 * 1024;

[[noreturn]] void RefuseReply() { throw Error(ErrorKind::kConnection, "it does not answer in the Redis protocol"); }

std::int64_t ReplyNumber(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) RefuseReply();
  return number;
}

}  // namespace

std::optional<Reply> ReplyParser::Next(std::string_view& input) {
  while (!input.empty()) {
    std::optional<Reply> value = bulk_left_ > 0 ? ReadBulk(input) : ReadLine(input);
    if (value && !open_.empty()) value = Nest(std::move(*value));
    if (value) return value;
  }
  return std::nullopt;
}

std::optional<Reply> ReplyParser::ReadLine(std::string_view& input) {
  const std::size_t length = std::min(input.find('\n'), input.size() - 1) + 1;
  line_.append(input.substr(0, length));
  input.remove_prefix(length);
  if (line_.size() > kMaxReplyLine) RefuseReply();
  if (!line_.ends_with('\n')) return std::nullopt;
  if (line_.size() < 3 || !line_.ends_with("\r\n")) RefuseReply();
  std::optional<Reply> value = Interpret(std::string_view(line_).substr(0, line_.size() - 2));
  line_.clear();
  return value;
}

std::optional<Reply> ReplyParser::Interpret(std::string_view line) {
  const char marker = line[0];
  const std::string_view rest = line.substr(1);
  switch (marker) {
    case '+':
    case ',':
      return Reply{.type = Reply::Type::kText, .text = std::string(rest)};
    case '-':
      return Reply{.type = Reply::Type::kError, .text = std::string(rest)};
    case ':':
      return Reply{.type = Reply::Type::kInteger, .integer = ReplyNumber(rest)};
    case '#':
      return Reply{.type = Reply::Type::kInteger, .integer = rest == "t" ? 1 : 0};
    case '_':
      return Reply{};
    case '$':
    case '=':
    case '*':
    case '%':
    case '~':
      break;
    default:
      RefuseReply();
  }

  const std::int64_t announced = ReplyNumber(rest);
  if (announced < 0) return Reply{};
  const std::size_t size = static_cast<std::size_t>(announced) * (marker == '%' ? 2 : 1);
  if (marker == '$' || marker == '=') {
    bulk_left_ = size + 2;
    bulk_.reserve(std::min(bulk_left_, kTrustedBytes));
    return std::nullopt;
  }
  if (size == 0) return Reply{.type = Reply::Type::kArray};
  if (open_.size() == kMaxReplyDepth) RefuseReply();
  open_.push_back({.array = {.type = Reply::Type::kArray}, .size = size});
  open_.back().array.items.reserve(std::min(size, kTrustedItems));
  return std::nullopt;
}

std::optional<Reply> ReplyParser::ReadBulk(std::string_view& input) {
  const std::size_t length = std::min(bulk_left_, input.size());
  bulk_.append(input.substr(0, length));
  input.remove_prefix(length);
  bulk_left_ -= length;
  if (bulk_left_ > 0) return std::nullopt;
  if (!bulk_.ends_with("\r\n")) RefuseReply();
  bulk_.resize(bulk_.size() - 2);
  return Reply{.type = Reply::Type::kText, .text = std::exchange(bulk_, {})};
}

std::optional<Reply> ReplyParser::Nest(Reply&& value) {
  Reply complete = std::move(value);
  for (; !open_.empty(); open_.pop_back()) {
    OpenArray& parent = open_.back();
    parent.array.items.push_back(std::move(complete));
    if (parent.array.items.size() < parent.size) return std::nullopt;
    complete = std::move(parent.array);
  }
  return complete;
}

}  // namespace glyphd::client
