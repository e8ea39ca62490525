// The whole daemon, from start to exit.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "server/app/live_services.h"
#include "server/jobs/worker.h"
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
  [[nodiscard]] Settings CopyOfSettings() const;
  void Announce();
  void Reload();
  void Stop();

  CommandLine command_line_;
  mutable std::mutex settings_mutex_;  // The threads of HTTP and NATS read them
  Settings settings_;
  std::atomic<bool> accepting_ = false;
  Telemetry telemetry_;
  Server server_;
  LiveServices services_;
  std::optional<HttpServer> http_;
  std::optional<JobWorker> worker_;
};

}  // namespace glyphd
