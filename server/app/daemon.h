// The whole daemon, from start to exit.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "server/app/live_services.h"
#include "server/net/server.h"
#include "server/observe/http_server.h"
#include "server/settings/load.h"

namespace glyphd {

class Daemon {
 public:
  // Throws Error where an address, the device or the data directory cannot be used.
  Daemon(CommandLine command_line, Settings settings);

  // Serves until SIGTERM or SIGINT, then answers what it has accepted.
  void Run();

 private:
  [[nodiscard]] HttpOptions HttpSettings() const;
  void Announce();
  void Reload();
  void Stop();

  CommandLine command_line_;
  mutable std::mutex settings_mutex_;  // The HTTP thread reads the passwords
  Settings settings_;
  std::atomic<bool> accepting_ = false;
  Telemetry telemetry_;
  Server server_;
  LiveServices services_;
  std::optional<HttpServer> http_;
};

}  // namespace glyphd
