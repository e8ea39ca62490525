#include "server/app/live_services.h"

#include <spdlog/spdlog.h>

#include "server/tools/tools.h"

namespace glyphd {
namespace {

SupervisorOptions SupervisorOptionsOf(const Settings& settings) {
  const BackendChoice choice = settings.backend == "opencl"      ? BackendChoice::kOpenCl
                               : settings.backend == "host"      ? BackendChoice::kHost
                               : settings.backend == "reference" ? BackendChoice::kReference
                                                                 : BackendChoice::kAuto;
  return {.backend = choice,
          .device = settings.device,
          .tuning_file = TuningFile(settings.data_dir),
          .check_share = settings.check_share,
          .launch_timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.launch_timeout)};
}

SchedulerOptions SchedulerOptionsOf(const Settings& settings) {
  return {.max_batch = settings.max_batch,
          .max_wait = settings.max_wait,
          .max_launch = settings.max_launch,
          .max_queued_records = settings.max_queued_records,
          .max_queued_bytes = settings.max_queued_bytes.bytes,
          .max_queue_time = std::chrono::ceil<std::chrono::milliseconds>(settings.max_queue_time)};
}

// How much a change names, for the log. Labels are users' text, and stay out of it.
std::string ExtentOf(const Change& change) {
  if (const auto* add = std::get_if<change::Add>(&change.action))
    return fmt::format(" records={}", add->records.size());
  if (const auto* learn = std::get_if<change::Learn>(&change.action)) {
    return fmt::format(" records={}", learn->records.size());
  }
  if (const auto* remove = std::get_if<change::Remove>(&change.action))
    return fmt::format(" ids={}", remove->ids.size());
  if (const auto* relabel = std::get_if<change::Relabel>(&change.action)) {
    return fmt::format(" ids={}", relabel->labels.size());
  }
  return "";
}

}  // namespace

LiveServices::LiveServices(const Settings& settings, Telemetry& telemetry)
    : telemetry_(telemetry),
      supervisor_(Supervisor::Start(SupervisorOptionsOf(settings))),
      catalog_({.directory = settings.data_dir,
                .max_libraries = settings.max_libraries,
                .max_library_size = settings.max_library_size,
                .score =
                    [this](const std::string&, std::uint64_t, const auto& library, std::span<const Record> requests) {
                      Work work;
                      Answers answers = Answer(*supervisor_, *library, {}, requests, nullptr, work);
                      telemetry_.RecordLearn(requests.size(), work);
                      return std::move(answers.results);
                    },
                .prepare = std::bind_front(&Supervisor::Prepare, supervisor_.get()),
                .new_model = std::bind_front(&Supervisor::Expect, supervisor_.get())}),
      scheduler_(*supervisor_, SchedulerOptionsOf(settings),
                 [&telemetry](const BatchReport& batch) { telemetry.RecordBatch(batch); }) {
  catalog_.WaitUntilLoaded();
}

void LiveServices::Apply(const Settings& settings) {
  scheduler_.SetOptions(SchedulerOptionsOf(settings));
  catalog_.SetLimits(settings.max_libraries, settings.max_library_size);
}

bool LiveServices::Warm() const { return supervisor_->Status().started && catalog_.Prepared(); }

std::shared_ptr<const Snapshot> LiveServices::Get(std::string_view library) const { return catalog_.Get(library); }

void LiveServices::Submit(Change change, std::string_view command, const std::string& address) {
  change.done = [done = std::move(change.done), command, library = change.library, extent = ExtentOf(change),
                 address](Change::Outcome outcome) {
    if (!std::holds_alternative<Error>(outcome)) {
      spdlog::info("{} {}{} by {}", command, library, extent, address);
    }
    done(std::move(outcome));
  };
  catalog_.Submit(std::move(change));
}

std::string LiveServices::Info() const {
  const DeviceStatus status = supervisor_->Status();
  const auto uptime = std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - started_);
  return fmt::format(
      "uptime_in_seconds:{}\r\nready:{:d}\r\nbackend:{}\r\ndevice:{}\r\ndevice_set_aside:{:d}\r\nlibraries:{}\r\n"
      "queued_records:{}\r\n{}",
      uptime.count(), Warm() && !status.hung, status.backend, status.device, status.set_aside, catalog_.Names().size(),
      scheduler_.QueuedRecords(), telemetry_.Info());
}

void LiveServices::RecordAnswered(std::size_t commands, std::chrono::nanoseconds elapsed) {
  telemetry_.RecordAnswered(commands, elapsed);
}

}  // namespace glyphd
