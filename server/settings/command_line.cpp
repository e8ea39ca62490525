#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "server/settings/load.h"
#include "server/version.h"

namespace glyphd {
namespace {

constexpr const char* kDaemonExamples = R"(Examples:
  glyphd                                     serve on 127.0.0.1:7878, with the dashboard on port 7879
  glyphd --config /etc/glyphd/glyphd.toml    take settings from a file; SIGHUP reads it again
  glyphd --port 0 --unix /tmp/glyphd.sock    take commands on a Unix socket only
  glyphd --bind 0.0.0.0 --password-file pw   serve other machines
  glyphd devices                             list the OpenCL devices
  glyphd tune                                find the fastest kernel settings for the device

In the file, --max-frame is the key max_frame. In the environment, which wins over the file, it is GLYPHD_MAX_FRAME.
A SIZE is like 64MiB, and a TIME like 500us, 20ms or 10s.)";

}  // namespace

std::variant<CommandLine, int> ParseCommandLine(int argc, char** argv) {
  CommandLine line;
  CLI::App app("Finds, for each glyph it is sent, the closest glyph in a library.", "glyphd");
  app.footer(kDaemonExamples);
  app.get_formatter()->column_width(32);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", fmt::format("glyphd {}", DaemonVersion()));
  app.add_option("--config", line.config_file, "TOML file of settings; flags win over it")
      ->type_name("FILE")
      ->envname("GLYPHD_CONFIG");
  for (const SettingSpec& spec : AllSettings()) {
    std::string flag = fmt::format("--{}", spec.key);
    std::ranges::replace(flag, '_', '-');
    const auto keep = [&line, &spec](const std::string& text) { line.flags.emplace_back(&spec, text); };
    std::string help(spec.help);
    CLI::Option* option = nullptr;
    if (KindOfValue(spec).empty()) {
      const auto keep_switch = [keep](std::int64_t count) { keep(count > 0 ? "true" : "false"); };
      option = app.add_flag_function(flag, keep_switch, help);
    } else {
      if (const std::string shown = ShownValue(spec, {}); !shown.empty()) help += fmt::format(" [{}]", shown);
      option = app.add_option_function<std::string>(flag, keep, help)->type_name(std::string(KindOfValue(spec)));
    }
    option->group(std::string(spec.group));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return line;
}

}  // namespace glyphd
