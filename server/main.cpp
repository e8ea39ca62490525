#include <spdlog/spdlog.h>

#include <string_view>

#include "server/app/daemon.h"
#include "server/app/process.h"
#include "server/settings/load.h"
#include "server/tools/tools.h"

int main(int argc, char** argv) try {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "devices" || first == "tune") return glyphd::RunTool(argc, argv, glyphd::DefaultDataDirectory());

  const auto parsed = glyphd::ParseCommandLine(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  const auto& command_line = std::get<glyphd::CommandLine>(parsed);
  glyphd::Settings settings;
  try {
    settings = glyphd::LoadSettings(command_line);
  } catch (const glyphd::Error& error) {
    fmt::print(stderr, "glyphd: {}\n", error.what());
    return 2;
  }

  glyphd::PrepareProcess();
  spdlog::set_level(spdlog::level::from_str(settings.log_level));
  glyphd::Daemon daemon(command_line, settings);
  daemon.Run();
  return 0;
} catch (const std::exception& error) {
  spdlog::error("{}", error.what());
  return 1;
}
