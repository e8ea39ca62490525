// The daemon's engine, as its sessions see it.
#pragma once

#include <memory>

#include "engine/batching/supervisor.h"
#include "server/observe/telemetry.h"
#include "server/session/services.h"
#include "server/settings/settings.h"

namespace glyphd {

// Every member is safe from any thread.
class LiveServices final : public Services {
 public:
  // Starts the backend and loads the libraries. Throws Error where either cannot be done.
  LiveServices(const Settings& settings, Telemetry& telemetry);

  // Takes the settings that apply on reload.
  void Apply(const Settings& settings);
  // Whether the device is checked, and warm for every library that was loaded.
  [[nodiscard]] bool Warm() const;

  Supervisor& GetSupervisor() { return *supervisor_; }
  Catalog& GetCatalog() { return catalog_; }
  Scheduler& GetScheduler() { return scheduler_; }

  [[nodiscard]] std::shared_ptr<const Snapshot> Get(std::string_view library) const override;
  [[nodiscard]] std::vector<std::string> Names() const override { return catalog_.Names(); }
  void Submit(Change change, std::string_view command, const std::string& address) override;
  std::optional<Job::Outcome> TryNow(const Job& job) override { return scheduler_.TryNow(job); }
  void Submit(Job job) override { scheduler_.Submit(std::move(job)); }
  [[nodiscard]] bool Full() const override { return scheduler_.Full(); }
  void WhenRoom(std::function<void()> wake) override { scheduler_.WhenRoom(std::move(wake)); }
  [[nodiscard]] std::string Variant(const Model& model) const override { return supervisor_->Variant(model); }
  [[nodiscard]] std::string Info() const override;
  void RecordAnswered(std::size_t commands, std::chrono::nanoseconds elapsed) override;
  void RecordError(ErrorKind kind, std::size_t count) override { telemetry_.RecordError(kind, count); }

 private:
  Telemetry& telemetry_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::unique_ptr<Supervisor> supervisor_;
  Catalog catalog_;
  Scheduler scheduler_;
};

}  // namespace glyphd
