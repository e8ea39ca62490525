#include "server/settings/load.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "engine/model/parse_toml.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr std::size_t kLargestSettingsFile = 32 * 1024;  // toml++ recurses on each part of a dotted key
constexpr std::size_t kLongestPassword = 1024;

std::string ReadSmallFile(const std::string& path, std::string_view what, std::size_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text(max_bytes + 1, '\0');
  if (file) file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw Error(ErrorKind::kInvalid, fmt::format("cannot read {} {}: {}", what, path, std::strerror(errno)));
  }
  text.resize(file.gcount());
  if (text.size() > max_bytes) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} {} is larger than {} bytes", what, path, max_bytes));
  }
  return text;
}

std::string TextOfSetting(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return fmt::format("{}", integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return fmt::format("{}", truth->get());
  throw Error(ErrorKind::kInvalid, "takes a single string, number or truth value");
}

void ApplySettingsFile(const std::string& path, Settings& settings) {
  const auto refuse = [&path](const toml::source_region& where, std::string_view cause) {
    return Error(ErrorKind::kInvalid, fmt::format("{}, line {}: {}", path, where.begin.line, cause));
  };
  toml::table table;
  try {
    table = ParseToml(ReadSmallFile(path, "the settings file", kLargestSettingsFile));
  } catch (const toml::parse_error& error) {
    throw refuse(error.source(), error.description());
  }
  for (const auto& [key, node] : table) {
    const auto spec = std::ranges::find(AllSettings(), key.str(), &SettingSpec::key);
    if (spec == AllSettings().end()) {
      throw refuse(key.source(), fmt::format("there is no setting '{}': the keys are the flags of glyphd --help, "
                                             "with _ for -, and stand in no [section]",
                                             key.str()));
    }
    try {
      SetFromText(*spec, TextOfSetting(node), settings);
    } catch (const Error& error) {
      throw refuse(key.source(), fmt::format("{} {}", spec->key, error.what()));
    }
  }
}

std::string EnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// An empty variable counts as none.
void ApplyEnvironment(Settings& settings) {
  for (const SettingSpec& spec : AllSettings()) {
    const std::string name = "GLYPHD_" + boost::to_upper_copy(std::string(spec.key), std::locale::classic());
    const std::string text = EnvironmentValue(name.c_str());
    // Kubernetes and Docker say where a service called glyphd is with GLYPHD_PORT=tcp://ADDRESS:PORT.
    if (text.empty() || (spec.key.ends_with("port") && text.starts_with("tcp://"))) continue;
    try {
      SetFromText(spec, text, settings);
    } catch (const Error& error) {
      throw Error(ErrorKind::kInvalid, fmt::format("{} {}", name, error.what()));
    }
  }
}

std::string ReadPassword(const std::string& path, const char* variable) {
  if (path.empty()) return EnvironmentValue(variable);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string password = ReadSmallFile(path, "the password file", kLongestPassword);
  if (password.starts_with(kByteOrderMark)) password.erase(0, kByteOrderMark.size());
  password.erase(password.find_last_not_of(" \t\r\n") + 1);
  password.erase(0, password.find_first_not_of(" \t\r\n"));
  if (password.empty() || password.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
    throw Error(ErrorKind::kInvalid, fmt::format("the password file {} must hold one line of UTF-8 text", path));
  }
  return password;
}

}  // namespace

std::filesystem::path DefaultDataDirectory() {
  if (std::filesystem::path named = EnvironmentValue("GLYPHD_DATA_DIR"); !named.empty()) return named;
  const std::filesystem::path data = EnvironmentValue("XDG_DATA_HOME");
  if (data.is_absolute()) return data / "glyphd";
  const std::filesystem::path home = EnvironmentValue("HOME");
  return home.empty() ? home : home / ".local/share/glyphd";
}

Settings LoadSettings(const CommandLine& command_line, const Settings* running) {
  Settings settings;
  if (!command_line.config_file.empty()) ApplySettingsFile(command_line.config_file, settings);
  ApplyEnvironment(settings);
  for (const auto& [spec, text] : command_line.flags) {
    try {
      SetFromText(*spec, text, settings);
    } catch (const Error& error) {
      std::string flag(spec->key);
      std::ranges::replace(flag, '_', '-');
      throw Error(ErrorKind::kInvalid, fmt::format("--{} {}", flag, error.what()));
    }
  }
  if (settings.bind == "localhost") settings.bind = "127.0.0.1";
  if (settings.data_dir.empty()) settings.data_dir = DefaultDataDirectory();
  settings.password = ReadPassword(settings.password_file, "GLYPHD_PASSWORD");
  settings.query_password = ReadPassword(settings.query_password_file, "GLYPHD_QUERY_PASSWORD");
  CheckSettings(settings);
  if (running == nullptr) return settings;

  for (const SettingSpec& spec : AllSettings()) {
    if (spec.applies == SettingSpec::Applies::kAtStart && ShownValue(spec, settings) != ShownValue(spec, *running)) {
      spdlog::warn("the new {} applies only after a restart", spec.key);
      SetFromText(spec, ShownValue(spec, *running), settings);
    }
  }
  CheckSettings(settings);
  return settings;
}

}  // namespace glyphd
