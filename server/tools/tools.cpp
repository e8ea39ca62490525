#include "server/tools/tools.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "engine/engine.h"
#include "engine/opencl/opencl.h"
#include "engine/opencl/pocl.h"
#include "server/tools/tune.h"

namespace glyphd {
namespace {

void PrintDevices() {
  const DeviceInfo chosen = ChooseDevice("");
  bool marked = false;
  for (const DeviceInfo& device : ListDevices()) {
    const bool is_default = !marked && device.name == chosen.name;
    marked = marked || is_default;
    fmt::print("{}{}\n  {}, {} compute units, {} MiB\n  {}, driver {}\n  kernels for the default model: {}\n",
               device.name, is_default ? " (default)" : "", device.gpu ? "GPU" : "CPU", device.compute_units,
               device.memory_bytes >> 20U, device.platform, device.driver,
               fmt::join(VariantsFor(device.name, *Model::Default()), ", "));
  }
}

}  // namespace

int RunTool(int argc, char** argv, const std::filesystem::path& default_data_dir) {
  CLI::App app("", "glyphd");
  app.require_subcommand(1);
  const CLI::App* devices = app.add_subcommand("devices", "Lists the OpenCL devices that --device can choose");

  TuneArguments arguments;
  std::filesystem::path data_dir = default_data_dir;
  CLI::App* tune = app.add_subcommand("tune", "Finds the kernel settings that are fastest on a device, and keeps them");
  tune->add_option("--device", arguments.device, "Part of a device's name; by default a GPU if there is one");
  tune->add_option("--data-dir", data_dir, "The daemon's data directory")->type_name("DIR")->capture_default_str();
  tune->add_option("--model", arguments.model, "Tune the kernel for this model only")->type_name("FILE");
  tune->add_option("--library", arguments.library, "Records (.npy) to use as the library")->type_name("FILE");
  tune->add_option("--requests", arguments.requests, "Records (.npy) to use as requests")->type_name("FILE");
  tune->add_option("--variant", arguments.variant, "Tune this kernel, not the one that the daemon would pick");
  tune->add_option("--seconds", arguments.seconds, "No new trial of a kernel starts after this long")
      ->capture_default_str();
  tune->footer(
      "Examples:\n  glyphd tune\n  glyphd tune --model model.toml --library library.npy --requests requests.npy");

  try {
    app.parse(argc, argv);
    PreparePoclEnvironment();
    arguments.tuning_file = TuningFile(data_dir);
    if (devices->parsed()) {
      PrintDevices();
    } else {
      Tune(arguments);
    }
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "glyphd: {}\n", error.what());
    return 1;
  }
}

}  // namespace glyphd
