// From flags, a file and the environment to checked settings.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "server/settings/table.h"

namespace glyphd {

struct CommandLine {
  std::string config_file;
  std::vector<std::pair<const SettingSpec*, std::string>> flags;
};

// For --help, --version and wrong usage, it prints what there is to say and gives the exit status.
std::variant<CommandLine, int> ParseCommandLine(int argc, char** argv);

// Empty where the environment names no home.
std::filesystem::path DefaultDataDirectory();

// Flags win over the environment, and that over the file. Throws Error (kInvalid) naming the setting to mend.
// With `running`, what applies only at the start keeps its value from there, with a warning if it differs.
Settings LoadSettings(const CommandLine& command_line, const Settings* running = nullptr);

// Throws Error (kInvalid) for a value out of range, and for settings that contradict each other.
void CheckSettings(const Settings& settings);

}  // namespace glyphd
