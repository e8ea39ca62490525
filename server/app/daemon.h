// The whole daemon, from start to exit.
#pragma once

#include <atomic>
#include <optional>

#include "engine/engine.h"
#include "engine/model/mutex.h"
#include "server/jobs/worker.h"
#include "server/net/server.h"
#include "server/observe/http_server.h"
#include "server/settings/load.h"

namespace glyphd {

class Daemon {
 public:
  // Throws Error where an address, the device or the data directory cannot be used.
  Daemon(CommandLine command_line, const Settings& settings);

  // Serves until SIGTERM or SIGINT, then answers what it has accepted.
  void Run();

 private:
  Daemon(CommandLine command_line, const Settings& settings, const TlsContext& tls);

  [[nodiscard]] HttpOptions HttpSettings(TlsContext tls);
  [[nodiscard]] std::shared_ptr<const Settings> CurrentSettings() const;
  void Start();
  void Attend();
  void Reload();
  void Stop();

  CommandLine command_line_;
  mutable Mutex mutex_;
  std::shared_ptr<const Settings> settings_ GUARDED_BY(mutex_);
  bool started_ = false;  // The libraries are loaded, and commands are read
  std::chrono::steady_clock::time_point sampled_ = std::chrono::steady_clock::now();
  std::atomic<bool> accepting_ = false;
  WrongPasswords wrong_passwords_;
  Telemetry telemetry_;
  Server server_;
  Engine engine_;
  std::optional<HttpServer> http_;
  std::optional<JobWorker> worker_;
};

}  // namespace glyphd
