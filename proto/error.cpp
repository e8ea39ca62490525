#include "glyphd/error.h"

#include <algorithm>
#include <array>

namespace glyphd {
namespace {

constexpr std::array<std::string_view, 14> kKindNames = {"ERR",      "NOLIBRARY", "CHANGED",    "NOAUTH",   "WRONGPASS",
                                                         "NOPERM",   "READONLY",  "STORAGE",    "LIMIT",    "BUSY",
                                                         "SHUTDOWN", "DEVICE",    "CONNECTION", "OUTOFTURN"};

}  // namespace

std::string_view Name(ErrorKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

Error Error::FromReply(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  const auto* found = std::ranges::find(kKindNames, word);
  if (found == kKindNames.end()) return {ErrorKind::kInvalid, std::string(text)};
  return {static_cast<ErrorKind>(found - kKindNames.begin()),
          std::string(text.substr(std::min(text.size(), word.size() + 1)))};
}

}  // namespace glyphd
