#include "server/app/daemon.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "engine/model/out_of_memory.h"
#include "server/app/process.h"
#include "server/net/listener.h"
#include "server/settings/passwords.h"
#include "server/version.h"

namespace glyphd {
namespace {

EngineOptions EngineOptionsOf(const Settings& settings, Telemetry& telemetry) {
  using std::chrono::milliseconds;
  return {.backend = settings.backend,
          .device = settings.device,
          .check_share = settings.check_share,
          .launch_timeout = std::chrono::ceil<milliseconds>(settings.launch_timeout),
          .batches = {.max_batch = settings.max_batch,
                      .max_wait = settings.max_wait,
                      .max_launch = settings.max_launch,
                      .max_queued_records = settings.max_queued_records,
                      .max_queued_bytes = settings.max_queued_bytes.bytes,
                      .max_queue_time = std::chrono::ceil<milliseconds>(settings.max_queue_time)},
          .libraries = {.directory = settings.data_dir,
                        .max_libraries = settings.max_libraries,
                        .max_library_size = settings.max_library_size},
          .report = [&telemetry](const BatchReport& batch) { telemetry.RecordBatch(batch); }};
}

}  // namespace

Daemon::Daemon(CommandLine command_line, const Settings& settings)
    : Daemon(std::move(command_line), settings, LoadTlsContext(settings.tls_cert, settings.tls_key)) {}

Daemon::Daemon(CommandLine command_line, const Settings& settings, const TlsContext& tls)
    : command_line_(std::move(command_line)),
      settings_(std::make_shared<const Settings>(settings)),
      telemetry_(settings.max_metric_libraries),
      server_(settings, tls),
      engine_(EngineOptionsOf(settings, telemetry_)) {
  telemetry_.SetSlowCommand(settings.slow_command);
  engine_.Expect(*Model::Default());
  if (settings.http_port != 0) {
    http_.emplace(HttpSettings(tls), Observed{.telemetry = telemetry_,
                                              .engine = engine_,
                                              .accepting = [this] { return accepting_.load(); },
                                              .version = std::string(DaemonVersion()),
                                              .wants_device = settings.backend == "auto"});
  }
  if (!settings.nats.empty()) {
    worker_.emplace(job::Address{settings.nats, settings.nats_ca},
                    [this] { return Context{engine_, telemetry_, CurrentSettings()}; });
  }
}

std::shared_ptr<const Settings> Daemon::CurrentSettings() const {
  const Lock lock(mutex_);
  return settings_;
}

HttpOptions Daemon::HttpSettings(TlsContext tls) {
  const auto settings = CurrentSettings();
  HttpOptions options{.bind = settings->bind,
                      .port = settings->http_port,
                      .tls = std::move(tls),
                      .max_connections = settings->http_max_connections,
                      .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings->http_timeout)};
  std::istringstream hosts(settings->http_hosts);
  for (std::string host; std::getline(hosts, host, ',');) {
    std::erase(host, ' ');
    if (!host.empty()) options.hosts.push_back(host);
  }
  options.admit = [this](const Peer& peer, std::string_view password) {
    const auto now = WrongPasswords::Clock::now();
    const auto present = CurrentSettings();
    if (IsShutOut(peer, *present)) return Admission::kOtherUser;
    if (!password.empty() && now < wrong_passwords_.NextTry(peer.source)) return Admission::kLater;
    if (RoleOf(password, *present) != Role::kNone) return Admission::kGranted;
    if (!password.empty()) wrong_passwords_.Count(peer.source, now);
    return Admission::kNeedsPassword;
  };
  return options;
}

void Daemon::Start() {
  const auto settings = CurrentSettings();
  server_.Start({engine_, telemetry_, settings, &wrong_passwords_});
  started_ = true;
  const bool tls = !settings->tls_cert.empty();
  spdlog::info("glyphd {} keeps its libraries in {}", DaemonVersion(), settings->data_dir);
  if (settings->port != 0) {
    spdlog::info("listening on {}{}", HostAndPort(settings->bind, settings->port), tls ? " with TLS" : "");
  }
  if (!settings->unix_path.empty()) spdlog::info("listening on {}", settings->unix_path);
  if (http_) {
    spdlog::info("the dashboard is at http{}://{}/", tls ? "s" : "", HostAndPort(settings->bind, settings->http_port));
  }
}

void Daemon::Attend() {
  if (const auto now = std::chrono::steady_clock::now(); now - sampled_ >= std::chrono::seconds(1)) {
    sampled_ = now;
    telemetry_.Sample(engine_);
  }
  if (started_ && !accepting_ && engine_.Warm()) {
    malloc_trim(0);  // What loading and compiling left behind
    accepting_ = true;
    spdlog::info("ready");
    NotifyServiceManager("READY=1");
  }
}

void Daemon::Run() {
  for (bool reload = false;;) {
    if (!started_ && engine_.Libraries().Loaded()) Start();
    if (started_ && std::exchange(reload, false)) Reload();
    ErrorOf([this] { Attend(); });  // Without memory, the history has a gap
    const int signal = WaitForSignal(std::chrono::milliseconds(accepting_ ? 1000 : started_ ? 10 : 1));
    reload |= signal == SIGHUP;
    if (signal != SIGTERM && signal != SIGINT) continue;
    if (!started_) std::_Exit(0);  // Nothing has been accepted yet
    return Stop();
  }
}

void Daemon::Reload() {
  const auto error = ErrorOf([this] {
    const auto fresh = std::make_shared<const Settings>(LoadSettings(command_line_, CurrentSettings().get()));
    const TlsContext tls = LoadTlsContext(fresh->tls_cert, fresh->tls_key);
    engine_.SetLimits(EngineOptionsOf(*fresh, telemetry_));
    telemetry_.SetSlowCommand(fresh->slow_command);
    if (http_) http_->SetCertificate(tls);
    server_.Apply(fresh, tls);
    const Lock lock(mutex_);
    settings_ = fresh;
  });
  if (error) return spdlog::error("kept the old settings: {}", error->what());
  spdlog::info("reloaded the settings");
  spdlog::set_level(spdlog::level::from_str(CurrentSettings()->log_level));
}

void Daemon::Stop() {
  const auto now = std::chrono::steady_clock::now();
  accepting_ = false;
  spdlog::info("stopping");
  NotifyServiceManager("STOPPING=1");
  if (worker_) worker_->Stop();
  Settings hurried = *CurrentSettings();
  hurried.max_wait = {};  // Nothing more will come to fill a batch
  engine_.SetLimits(EngineOptionsOf(hurried, telemetry_));
  ExitAt(now + hurried.shutdown_timeout * 19 / 20);
  if (server_.Stop(now + hurried.shutdown_timeout * 4 / 5)) {
    if (!engine_.Status().building) return;
    worker_.reset();
    http_.reset();
    engine_.CloseLibraries();
    std::_Exit(0);  // The engine's destructor would wait for the kernel
  }
  // Destructors would wait for the work that was given up. A change under way is on disk whole or not at all.
  spdlog::warn("shutdown_timeout is nearly over: unanswered questions got SHUTDOWN, and unread replies were dropped");
  std::_Exit(0);
}

}  // namespace glyphd
