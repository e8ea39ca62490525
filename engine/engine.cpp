#include "engine/engine.h"

#include <spdlog/spdlog.h>

#include <cmath>

#include "engine/batching/scheduler.h"
#include "engine/cpu/host.h"
#include "engine/model/out_of_memory.h"
#include "engine/opencl/opencl.h"
#include "engine/opencl/pocl.h"
#include "engine/opencl/tune_winners.h"
#include "engine/scoring/reference.h"

namespace glyphd {
namespace {

std::unique_ptr<Backend> OpenTunedDevice(const EngineOptions& options, const DeviceInfo& device) {
  const std::filesystem::path file = options.libraries.directory.empty() ? "" : TuningFile(options.libraries.directory);
  OpenClOptions opencl{.device = device.name, .launch_timeout = options.launch_timeout};
  if (const auto error = ErrorOf([&] { opencl.tunings = LoadWinners(file, device); })) {
    spdlog::warn("kernels are not tuned: {}", error->what());
  }
  auto backend = MakeOpenClBackend(opencl);
  spdlog::info("OpenCL device: {} ({}, driver {}), {}", device.name, device.platform, device.driver,
               opencl.tunings.empty() ? "default settings" : "tuned by " + file.string());
  return backend;
}

std::unique_ptr<DeviceGuard> GuardedDevice(const EngineOptions& options, Backend& host) {
  if (std::isnan(options.check_share) || options.check_share < 0 || options.check_share > 1) {
    throw Error(ErrorKind::kInvalid, "check_share must be from 0 to 1");
  }
  if (options.launch_timeout.count() <= 0) throw Error(ErrorKind::kInvalid, "launch_timeout must be above 0");
  if (options.backend == "auto" || options.backend == "opencl") {
    PreparePoclEnvironment();
    try {
      const DeviceInfo device = ChooseDevice(options.device);
      const bool always_launch = options.backend == "opencl";
      if (!always_launch && options.device.empty() && !device.gpu && VariantsFor("", *Model::Default()).size() == 1) {
        throw Error(ErrorKind::kDevice, device.platform + " can run only the portable kernel, which is slower");
      }
      // A processor runs the host's own kernel, so launching it there gains little.
      const std::chrono::milliseconds build_after(options.long_lived || always_launch ? 0 : device.gpu ? 50 : 5000);
      return std::make_unique<DeviceGuard>(OpenTunedDevice(options, device), host,
                                           DeviceOptions{.name = device.name,
                                                         .always_launch = always_launch,
                                                         .gpu = device.gpu,
                                                         .check_share = options.check_share,
                                                         .launch_timeout = options.launch_timeout,
                                                         .build_after = build_after});
    } catch (const Error& error) {
      if (options.backend == "opencl" || !options.device.empty()) throw;
      spdlog::info("scoring on the host: {}", error.what());
    }
  } else if (options.backend != host.Name()) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("no backend named '{}': use auto, opencl, host or reference", options.backend));
  }
  return std::make_unique<DeviceGuard>(nullptr, host, DeviceOptions{});
}

}  // namespace

Engine::Engine(const EngineOptions& options)
    : host_(options.backend == "reference" ? MakeReferenceBackend()
                                           : MakeHostBackend({.check_share = options.check_share})),
      device_(GuardedDevice(options, *host_)),
      scheduler_(
          std::make_unique<Scheduler>(*host_, *device_, options.backend == "opencl", options.batches, options.report)) {
  CatalogOptions libraries = options.libraries;
  libraries.score = [this](const std::string& name, std::uint64_t client, std::shared_ptr<const Snapshot> library,
                           std::span<const Record> requests) {
    return AskAndWait({.library = std::move(library),
                       .requests = requests,
                       .library_name = name,
                       .client = client,
                       .for_change = true})
        .results;
  };
  // It never waits for a build. The guard logs a failure, and the host then scores the segment.
  libraries.prepare = [this](const Model& model, const Segment& segment) {
    host_->Prepare(model, segment);
    ErrorOf([&] {
      if (device_->Ready(model)) device_->Prepare(model, segment);
    });
  };
  libraries.new_model = [this](const Model& model) { Expect(model); };
  catalog_.emplace(libraries);
}

Engine::~Engine() = default;

Ticket Engine::Ask(Job job, std::function<void(Job::Outcome)> done) {
  return scheduler_->Ask(std::move(job), std::move(done));
}

std::future<Job::Outcome> Engine::Ask(Job job) {
  const auto promise = std::make_shared<std::promise<Job::Outcome>>();
  std::future<Job::Outcome> outcome = promise->get_future();
  Ask(std::move(job), [promise](Job::Outcome done) { promise->set_value(std::move(done)); });
  return outcome;
}

Answers Engine::AskAndWait(Job job) {
  std::optional<Job::Outcome> outcome = AskOnTheSpot(job);
  if (!outcome) outcome = Ask(std::move(job)).get();
  if (const Error* error = std::get_if<Error>(&*outcome)) throw Error(*error);
  return std::get<Answers>(std::move(*outcome));
}

void Engine::Expect(const Model& model) {
  device_->Expect(model);
  std::ignore = host_->Variant(model);  // Its self-test
}

bool Engine::Warm() const {
  if (!warm_ && catalog_->Prepared() && !device_->Status().building) warm_ = true;
  return warm_;
}

void Engine::SetLimits(const EngineOptions& options) {
  scheduler_->SetOptions(options.batches);
  catalog_->SetLimits(options.libraries.max_libraries, options.libraries.max_library_size);
}

void Engine::Defer(Ticket ticket) { scheduler_->Defer(ticket); }
std::optional<Job::Outcome> Engine::AskOnTheSpot(Job& job) { return scheduler_->AskOnTheSpot(job); }
void Engine::Cancel(Ticket ticket) { scheduler_->Cancel(ticket); }
std::string Engine::Variant(const Model& model) const { return device_->Variant(model); }
DeviceStatus Engine::Status() const { return device_->Status(); }
bool Engine::Full() const { return scheduler_->Full(); }
void Engine::WhenRoom(std::function<void()> wake) { scheduler_->WhenRoom(std::move(wake)); }
void Engine::ForEachJob(const JobVisitor& visit) const { scheduler_->ForEachJob(visit); }
std::size_t Engine::QueuedRecords() const { return scheduler_->QueuedRecords(); }

}  // namespace glyphd
