#include "server/commands/arguments.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>

#include "server/commands/table.h"

namespace glyphd {
namespace {

struct OptionSpec {
  std::string_view name;
  Options::Bit bit;
  std::string_view Options::* value = nullptr;
};

constexpr auto kOptionSpecs = std::to_array<OptionSpec>({
    {"IDS", Options::kIds, &Options::ids},
    {"TEXT", Options::kText},
    {"IF", Options::kIf, &Options::fingerprint},
    {"LABELLED", Options::kLabelled},
    {"DISTINCT", Options::kDistinct},
    {"MARGIN", Options::kMargin, &Options::margin},
    {"LABELS", Options::kLabels},
    {"MODEL", Options::kModel, &Options::model},
    {"ENCODER", Options::kEncoder, &Options::encoder},
    {"PREFIX", Options::kPrefix, &Options::prefix},
    {"REMOVE", Options::kRemove, &Options::remove},
    {"NOTE", Options::kNote},
    {"LAST", Options::kLast},
    {"REPLACE", Options::kReplace},
});

}  // namespace

std::string SmallLetters(std::string_view word) {
  std::string small(word);
  for (char& letter : small) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return small;
}

std::string Quoted(std::string_view word) {
  constexpr std::size_t kShown = 64;
  std::string text = "'";
  for (const unsigned char byte : word.substr(0, kShown)) {
    text += byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return text + (word.size() > kShown ? "...'" : "'");
}

// Not HELP, which redis-cli keeps for itself.
Error UnknownCommand(std::string_view name) {
  return {ErrorKind::kInvalid, fmt::format("unknown command {}: COMMAND LIST names them", Quoted(name))};
}

Error ShuttingDown() { return {ErrorKind::kShutdown, "the daemon is stopping: send this again later, or to another"}; }

Error OutOfTurn(const Command& command, std::uint64_t page, std::uint64_t expected) {
  return {ErrorKind::kOutOfTurn, fmt::format("page {} is out of turn: this connection's {} of {} is at page {}", page,
                                             FindCommand(command[0])->name, Quoted(command[1]), expected)};
}

Error GroupTooLarge(const Settings& settings) {
  return {ErrorKind::kLimit, fmt::format("the group passes {} bytes, so none of it runs: send smaller groups, leave "
                                         "out MULTI, or raise max_multi",
                                         settings.max_multi.bytes)};
}

void CheckClientName(std::string_view name) {
  constexpr std::size_t kLongest = 255;
  if (name.size() > kLongest || std::ranges::any_of(name, [](char each) { return each <= ' ' || each > '~'; })) {
    Refuse("a connection's name is up to {} printable ASCII characters, without spaces", kLongest);
  }
}

std::uint64_t ReadNumber(std::string_view word, std::string_view what, std::uint64_t least, std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size() || value < least || value > most) {
    Refuse("{} must be a whole number from {} to {}, not {}", what, least, most, Quoted(word));
  }
  return value;
}

std::uint32_t ReadId(std::string_view word) {
  return static_cast<std::uint32_t>(ReadNumber(word, "an id", 0, std::numeric_limits<std::uint32_t>::max()));
}

std::uint64_t ReadPageNumber(std::string_view word) {
  return ReadNumber(word, "a page's number", 0, std::numeric_limits<std::uint32_t>::max());
}

std::vector<std::uint32_t> ReadIds(const Command& command, std::size_t& index) {
  std::vector<std::uint32_t> ids;
  for (; index < command.size() && !Is(command[index], "IF"); ++index) ids.push_back(ReadId(command[index]));
  return ids;
}

void RefuseRecordBytes(std::string_view word) {
  Refuse("records are {} bytes each, but there are {} bytes", sizeof(Record), word.size());
}

void Options::Read(const Command& command, std::size_t& index, unsigned allowed) {
  while (index < command.size()) {
    const std::string_view word = command[index++];
    const auto* spec = std::ranges::find_if(kOptionSpecs, [word](const auto& each) { return Is(word, each.name); });
    if (spec == kOptionSpecs.end() || (allowed & spec->bit) == 0) {
      const CommandSpec& help = *FindCommand(command[0]);
      Refuse("unexpected {}{}: the form is {} {}", Quoted(word), Has(kLabels) ? " after one label for each record" : "",
             help.name, help.syntax);
    }
    if (Has(spec->bit)) Refuse("{} is given twice", spec->name);
    given |= spec->bit;
    if (spec->bit == kLabels || spec->bit == kNote) return;
    if (spec->value == nullptr) continue;
    if (index == command.size()) Refuse("{} needs a value after it", spec->name);
    if (spec->bit == kIds) ids_index = index;
    this->*spec->value = command[index++];
  }
}

}  // namespace glyphd
