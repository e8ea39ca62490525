// The settings by name. The key max_frame in a file is the flag --max-frame.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "server/settings/settings.h"

namespace glyphd {

struct SettingSpec {
  enum class Applies { kAtStart, kOnReload };

  std::string_view key;
  std::variant<std::string Settings::*, bool Settings::*, std::uint16_t Settings::*, std::size_t Settings::*,
               double Settings::*, ByteSize Settings::*, Settings::Duration Settings::*>
      member;
  Applies applies;
  std::string_view group;
  std::string_view help;
};

std::span<const SettingSpec> AllSettings();

// Throws Error (kInvalid) saying what form the value takes.
void SetFromText(const SettingSpec& spec, std::string_view text, Settings& settings);
// As people write it, such as "64MiB".
std::string ShownValue(const SettingSpec& spec, const Settings& settings);
// The same, but with a size as a number of bytes, for programs.
std::string PlainValue(const SettingSpec& spec, const Settings& settings);
// "SIZE", "TIME" and so on; empty for a switch.
std::string_view KindOfValue(const SettingSpec& spec);

}  // namespace glyphd
