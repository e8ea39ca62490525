// Reading the arguments of commands, and the errors that several commands share.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/resp_request.h"
#include "server/settings/settings.h"

namespace glyphd {

// Whether `word`, in either case, is `capitals`.
inline bool Is(std::string_view word, std::string_view capitals) {
  if (word.size() != capitals.size()) return false;
  for (std::size_t index = 0; index < word.size(); ++index) {
    const char letter = word[index];
    if ((letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter) != capitals[index]) return false;
  }
  return true;
}

std::string SmallLetters(std::string_view word);

// The start of a client's word, quoted, and safe to show in a terminal or a log.
std::string Quoted(std::string_view word);

// Throws Error (kInvalid).
template <typename... Values>
[[noreturn]] void Refuse(fmt::format_string<Values...> format, Values&&... values) {
  throw Error(ErrorKind::kInvalid, fmt::format(format, std::forward<Values>(values)...));
}

Error ShuttingDown();
Error UnknownCommand(std::string_view name);
Error OutOfTurn(const Command& command, std::uint64_t page, std::uint64_t expected);
Error GroupTooLarge(const Settings& settings);

void CheckClientName(std::string_view name);
std::uint64_t ReadNumber(std::string_view word, std::string_view what, std::uint64_t least, std::uint64_t most);
std::uint32_t ReadId(std::string_view word);
std::uint64_t ReadPageNumber(std::string_view word);
// The ids from `index` on, up to the end or to IF; moves `index` past them.
std::vector<std::uint32_t> ReadIds(const Command& command, std::size_t& index);

[[noreturn]] void RefuseRecordBytes(std::string_view word);
inline void CheckRecordBytes(std::string_view word) {
  if (word.size() % sizeof(Record) != 0) RefuseRecordBytes(word);
}

struct Options {
  enum Bit : unsigned {
    kIds = 1,
    kLabelled = 2,
    kText = 4,
    kIf = 8,
    kDistinct = 16,
    kModel = 32,
    kEncoder = 64,
    kLast = 128,
    kReplace = 256,
    kLabels = 512,
    kPrefix = 1024,
    kMargin = 2048,
    kRemove = 4096,
    kNote = 8192,
  };

  // Reads options from `index` to the end of the command, or past LABELS or NOTE, whose own words the caller reads.
  // Throws Error for one that is not in `allowed`, is repeated or lacks its value.
  void Read(const Command& command, std::size_t& index, unsigned allowed);
  [[nodiscard]] bool Has(Bit option) const { return (given & option) != 0; }
  [[nodiscard]] std::optional<std::string_view> Fingerprint() const {
    return Has(kIf) ? std::optional(fingerprint) : std::nullopt;
  }

  unsigned given = 0;
  std::string_view ids;
  std::size_t ids_index = 0;
  std::string_view fingerprint;
  std::string_view model;
  std::string_view encoder;
  std::string_view prefix;
  std::string_view margin;
  std::string_view remove;
};

inline Options ReadOptions(const Command& command, std::size_t index, unsigned allowed) {
  Options options;
  if (index < command.size()) options.Read(command, index, allowed);
  return options;
}

}  // namespace glyphd
