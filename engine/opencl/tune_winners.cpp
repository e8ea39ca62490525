#include "engine/opencl/tune_winners.h"

#include <toml++/toml.h>
#include <algorithm>
#include <fstream>

#include "engine/model/parse_toml.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr std::int64_t kWinnersFormat = 1;

[[noreturn]] void RefuseWinners(const std::filesystem::path& file, std::string_view why) {
  throw Error(ErrorKind::kStorage, file.string() + ": " + std::string(why) + "; delete it and run `glyphd tune` again");
}

toml::array ReadWinners(const std::filesystem::path& file) {
  std::error_code unreadable;
  if (!std::filesystem::exists(file, unreadable)) return {};
  std::string text;
  std::getline(std::ifstream(file), text, '\0');
  try {
    toml::table document = ParseToml(text);
    if (document["format"] != kWinnersFormat) RefuseWinners(file, "not a tuning file of this version of glyphd");
    const toml::array* winners = document["winner"].as_array();
    return winners != nullptr ? *winners : toml::array{};
  } catch (const toml::parse_error& error) {
    RefuseWinners(file, error.description());
  }
}

bool IsFor(toml::node_view<const toml::node> winner, const DeviceInfo& device) {
  return winner["device"] == device.name && winner["driver"] == device.driver &&
         winner["kernels"] == KernelSourceDigest();
}

}  // namespace

std::map<std::string, Tuning> LoadWinners(const std::filesystem::path& file, const DeviceInfo& device) {
  std::map<std::string, Tuning> tunings;
  for (const toml::node& node : ReadWinners(file)) {
    const toml::node_view winner(node);
    if (!IsFor(winner, device)) continue;
    const auto variant = winner["variant"].value<std::string>();
    const toml::table* settings = winner["settings"].as_table();
    if (!variant || settings == nullptr) RefuseWinners(file, "a winner lacks its variant or its settings");
    for (const auto& [name, setting] : *settings) {
      const auto value = setting.value<std::uint32_t>();
      const std::string key(name.str());
      const std::vector<std::uint32_t> allowed = TuningSpaceOf(*variant)[key];
      if (!value || std::ranges::find(allowed, *value) == allowed.end()) {
        RefuseWinners(file, *variant + " cannot have this value for " + key);
      }
      tunings[*variant][key] = *value;
    }
  }
  return tunings;
}

void SaveWinner(const std::filesystem::path& file, const DeviceInfo& device, const std::string& variant,
                const Tuning& tuning) {
  toml::array winners;
  for (const toml::node& node : ReadWinners(file)) {
    const toml::node_view winner(node);
    if (!IsFor(winner, device) || winner["variant"] != variant) winners.push_back(node);
  }
  toml::table settings;
  for (const auto& [name, value] : tuning) settings.insert(name, value);
  winners.push_back(toml::table{{"device", device.name},
                                {"driver", device.driver},
                                {"kernels", KernelSourceDigest()},
                                {"variant", variant},
                                {"settings", settings}});

  std::error_code error;
  std::filesystem::create_directories(file.parent_path(), error);
  const std::filesystem::path draft = file.string() + ".new";
  std::ofstream stream(draft);
  stream << toml::table{{"format", kWinnersFormat}, {"winner", winners}} << '\n';
  stream.close();
  if (stream) std::filesystem::rename(draft, file, error);
  if (!stream || error) {
    const std::string why = (error ? error : std::error_code(errno, std::generic_category())).message();
    std::filesystem::remove(draft, error);
    throw Error(ErrorKind::kStorage, "cannot write " + file.string() + ": " + why);
  }
}

}  // namespace glyphd
