#include "server/app/daemon.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "server/app/answerer.h"
#include "server/app/process.h"
#include "server/net/listener.h"
#include "server/settings/passwords.h"
#include "server/version.h"

namespace glyphd {

Daemon::Daemon(CommandLine command_line, Settings settings)
    : command_line_(std::move(command_line)),
      settings_(std::move(settings)),
      server_(settings_),
      services_(settings_, telemetry_) {
  if (settings_.http_port != 0) {
    http_.emplace(HttpSettings(), Observed{.telemetry = telemetry_,
                                           .supervisor = services_.GetSupervisor(),
                                           .scheduler = services_.GetScheduler(),
                                           .catalog = services_.GetCatalog(),
                                           .accepting = [this] { return accepting_.load(); },
                                           .version = std::string(DaemonVersion())});
  }
  if (!settings_.nats.empty()) {
    worker_.emplace(job::Address{settings_.nats, settings_.nats_ca}, services_.GetCatalog(),
                    [this](std::string_view command) { return AnswerCommand(command, services_, CopyOfSettings()); });
  }
}

Settings Daemon::CopyOfSettings() const {
  const std::lock_guard lock(settings_mutex_);
  return settings_;
}

HttpOptions Daemon::HttpSettings() const {
  HttpOptions options{.bind = settings_.bind,
                      .port = settings_.http_port,
                      .tls_certificate = settings_.tls_cert,
                      .tls_key = settings_.tls_key,
                      .max_connections = settings_.http_max_connections,
                      .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings_.http_timeout)};
  std::istringstream hosts(settings_.http_hosts);
  for (std::string host; std::getline(hosts, host, ',');) {
    std::erase(host, ' ');
    if (!host.empty()) options.hosts.push_back(host);
  }
  options.admits = [this](std::string_view password) {
    const std::lock_guard lock(settings_mutex_);
    return RoleOf(password, settings_) != Role::kNone;
  };
  return options;
}

void Daemon::Announce() {
  const bool tls = !settings_.tls_cert.empty();
  spdlog::info("glyphd {} keeps its libraries in {}", DaemonVersion(), settings_.data_dir);
  if (settings_.port != 0) {
    spdlog::info("listening on {}{}", HostAndPort(settings_.bind, settings_.port), tls ? " with TLS" : "");
  }
  if (!settings_.unix_path.empty()) spdlog::info("listening on {}", settings_.unix_path);
  if (http_)
    spdlog::info("the dashboard is at http{}://{}/", tls ? "s" : "", HostAndPort(settings_.bind, settings_.http_port));
}

void Daemon::Run() {
  server_.Start(services_, telemetry_);
  Announce();
  for (auto sampled = std::chrono::steady_clock::now();;) {
    if (const auto now = std::chrono::steady_clock::now(); now - sampled >= std::chrono::seconds(1)) {
      telemetry_.Sample(services_.GetScheduler().QueuedRecords());
      sampled = now;
    }
    if (!accepting_ && services_.Warm()) {
      malloc_trim(0);  // What loading and compiling left behind
      accepting_ = true;
      spdlog::info("ready");
      NotifyServiceManager("READY=1");
    }
    const int signal = WaitForSignal(std::chrono::milliseconds(accepting_ ? 1000 : 10));
    if (signal == SIGHUP) Reload();
    if (signal == SIGTERM || signal == SIGINT) return Stop();
  }
}

void Daemon::Reload() {
  try {
    Settings fresh = LoadSettings(command_line_, &settings_);
    TlsContext tls = LoadTlsContext(fresh.tls_cert, fresh.tls_key);
    if (http_ && tls) http_->ReloadCertificate();
    services_.Apply(fresh);
    server_.Apply(fresh, std::move(tls));
    const std::lock_guard lock(settings_mutex_);
    settings_ = std::move(fresh);
  } catch (const Error& error) {
    spdlog::error("kept the old settings: {}", error.what());
    return;
  }
  spdlog::info("reloaded the settings");
  spdlog::set_level(spdlog::level::from_str(settings_.log_level));
}

void Daemon::Stop() {
  const auto now = std::chrono::steady_clock::now();
  accepting_ = false;
  spdlog::info("stopping");
  NotifyServiceManager("STOPPING=1");
  if (worker_) worker_->Stop();
  Settings hurried = settings_;
  hurried.max_wait = {};  // Nothing more will come to fill a batch
  services_.Apply(hurried);
  ExitAt(now + settings_.shutdown_timeout * 19 / 20);
  if (server_.Stop(now + settings_.shutdown_timeout * 4 / 5)) return;
  // Destructors would wait for the work that was given up. A change under way is on disk whole or not at all.
  spdlog::warn("shutdown_timeout is nearly over: unanswered questions got SHUTDOWN, and unread replies were dropped");
  std::_Exit(0);
}

}  // namespace glyphd
