// The values of settings as text.
#include <fmt/core.h>
#include <strings.h>

#include <array>
#include <charconv>
#include <cmath>

#include "glyphd/error.h"
#include "server/settings/table.h"

namespace glyphd {
namespace {

struct Unit {
  const char* name;
  std::uint64_t size;
};

// Values are shown in the first unit that divides them.
constexpr auto kSizeUnits = std::to_array<Unit>({{"GiB", 1 << 30},
                                                 {"MiB", 1 << 20},
                                                 {"KiB", 1 << 10},
                                                 {"", 1},
                                                 {"B", 1},
                                                 {"GB", 1'000'000'000},
                                                 {"MB", 1'000'000},
                                                 {"kB", 1000}});
constexpr auto kTimeUnits = std::to_array<Unit>({{"s", 1'000'000}, {"ms", 1000}, {"us", 1}, {"min", 60'000'000}});

[[noreturn]] void RefuseValue(std::string_view text, std::string_view form) {
  throw Error(ErrorKind::kInvalid, fmt::format("takes {}, not '{}'", form, text));
}

std::uint64_t ReadWithUnit(std::string_view text, std::span<const Unit> units, std::string_view form) {
  constexpr double kLargest = 1e15;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit(end, text.data() + text.size());
  std::erase(unit, ' ');
  if (error == std::errc() && number == 0 && unit.empty()) return 0;
  for (const Unit& each : units) {
    const double value = number * static_cast<double>(each.size);
    if (error == std::errc() && strcasecmp(unit.c_str(), each.name) == 0 && value >= 0 && value <= kLargest) {
      return std::llround(value);
    }
  }
  RefuseValue(text, form);
}

std::string ShowWithUnit(std::uint64_t value, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (value != 0 && value % unit.size == 0) return fmt::format("{}{}", value / unit.size, unit.name);
  }
  return "0";
}

template <typename Number>
void ReadPlainNumber(std::string_view text, Number& value, std::string_view form) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) RefuseValue(text, form);
}

void ReadValue(std::string_view text, std::string& value) { value = text; }
void ReadValue(std::string_view text, std::uint16_t& value) { ReadPlainNumber(text, value, "a number up to 65535"); }
void ReadValue(std::string_view text, std::size_t& value) { ReadPlainNumber(text, value, "a whole number"); }
void ReadValue(std::string_view text, double& value) { ReadPlainNumber(text, value, "a number such as 0.01"); }
void ReadValue(std::string_view text, bool& value) {
  value = text == "true" || text == "1";
  if (!value && text != "false" && text != "0") RefuseValue(text, "true or false");
}
void ReadValue(std::string_view text, ByteSize& value) {
  value.bytes = ReadWithUnit(text, kSizeUnits, "a size such as 65536, 512KiB, 64MiB or 2GiB");
}
void ReadValue(std::string_view text, Settings::Duration& value) {
  value = Settings::Duration(ReadWithUnit(text, kTimeUnits, "a time with its unit, such as 500us, 20ms, 10s or 2min"));
}

std::string ShowValue(const auto& value) { return fmt::format("{}", value); }
std::string ShowValue(const ByteSize& value) { return ShowWithUnit(value.bytes, kSizeUnits); }
std::string ShowValue(const Settings::Duration& value) { return ShowWithUnit(value.count(), kTimeUnits); }

}  // namespace

void SetFromText(const SettingSpec& spec, std::string_view text, Settings& settings) {
  std::visit([&](auto member) { ReadValue(text, settings.*member); }, spec.member);
}

std::string ShownValue(const SettingSpec& spec, const Settings& settings) {
  return std::visit([&settings](auto member) { return ShowValue(settings.*member); }, spec.member);
}

std::string PlainValue(const SettingSpec& spec, const Settings& settings) {
  if (const auto* size = std::get_if<ByteSize Settings::*>(&spec.member)) return ShowValue((settings.**size).bytes);
  if (spec.key == "nats" && !settings.nats.empty()) return "(hidden)";  // A URL can hold a password
  return ShownValue(spec, settings);
}

std::string_view KindOfValue(const SettingSpec& spec) {
  constexpr auto kKinds = std::to_array<std::string_view>({"TEXT", "", "PORT", "N", "SHARE", "SIZE", "TIME"});
  static_assert(kKinds.size() == std::variant_size_v<decltype(spec.member)>);
  return kKinds.at(spec.member.index());
}

}  // namespace glyphd
