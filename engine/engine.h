// The libraries, and the one way in which questions about them are scored. The daemon's sockets, its NATS worker and
// Matcher all go through here.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <optional>

#include "engine/batching/job.h"
#include "engine/batching/options.h"
#include "engine/store/catalog.h"

namespace glyphd {

class DeviceGuard;
class Scheduler;

struct EngineOptions {
  std::string backend = "auto";  // Or "opencl", "host", "reference"
  std::string device;            // Part of a device's name; empty for a GPU if there is one, else the first
  double check_share = 0.001;
  std::chrono::milliseconds launch_timeout{30000};
  // A process cannot end in the middle of a kernel's build. So one that may be short builds only once that is repaid.
  bool long_lived = true;
  BatchOptions batches;
  CatalogOptions libraries;                        // Without its callbacks, which the engine sets
  std::function<void(const BatchReport&)> report;  // Optional. Called once for each batch, on the thread that scored it
};

// Every member is safe from any thread, and only AskAndWait waits for a launch.
class Engine {
 public:
  // Quick: libraries load and kernels are built in the background. It sets environment variables for PoCL, so make it
  // before threads that read the environment. Throws Error for a backend, device or directory that cannot be used; but
  // with "auto" and no OpenCL driver, it warns and uses the host.
  explicit Engine(const EngineOptions& options);
  // Finishes every change and job that it has accepted.
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Never refuses: callers stop reading while Full(), which is what bounds the queue. `done` is called once, on any
  // thread, and must neither block nor throw.
  Ticket Ask(Job job, std::function<void(Job::Outcome)> done);
  // The same for callers that can block.
  std::future<Job::Outcome> Ask(Job job);
  // Takes a small job, and scores it on the calling thread. Otherwise gives nothing, and the caller Asks.
  std::optional<Job::Outcome> AskOnTheSpot(Job& job);
  // On the spot if it can be, and otherwise through the queue. Throws the Error.
  Answers AskAndWait(Job job);
  // The job's caller may be gone, so it now gives way to all others.
  void Defer(Ticket ticket);
  // Forgets the job, after the launch that holds it, if any. `done` is not called, unless it is already on its way.
  void Cancel(Ticket ticket);
  // As Catalog::Submit.
  void Apply(Change change) { catalog_->Submit(std::move(change)); }

  // Finishes the changes and closes the files, for a process that is about to end without its destructors.
  void CloseLibraries() { catalog_.reset(); }

  [[nodiscard]] const Catalog& Libraries() const { return *catalog_; }
  // Starts building the kernels for a model that is likely to come.
  void Expect(const Model& model);
  // The kernel variant that scores this model.
  [[nodiscard]] std::string Variant(const Model& model) const;
  [[nodiscard]] DeviceStatus Status() const;
  // True from when the libraries that were there at the start are loaded, and their kernels built.
  [[nodiscard]] bool Warm() const;

  [[nodiscard]] bool Full() const;
  // Calls `wake` once, from any thread, as soon as the queue is not full.
  void WhenRoom(std::function<void()> wake);
  [[nodiscard]] std::size_t QueuedRecords() const;
  // The jobs that QueuedRecords counts. `visit` runs under the queue's lock, so it must be quick.
  void ForEachJob(const JobVisitor& visit) const;
  // Takes `batches`, and the limits in `libraries`.
  void SetLimits(const EngineOptions& options);

 private:
  std::unique_ptr<Backend> host_;
  std::unique_ptr<DeviceGuard> device_;
  std::unique_ptr<Scheduler> scheduler_;
  std::optional<Catalog> catalog_;
  mutable std::atomic<bool> warm_ = false;
};

// Where an engine with this data directory looks for what `glyphd tune` found.
inline std::filesystem::path TuningFile(const std::filesystem::path& data_dir) { return data_dir / "tuning.toml"; }

}  // namespace glyphd
