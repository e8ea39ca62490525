// The backend that the daemon scores with. It sends each scan to the device or to the host, and distrusts the device.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "engine/scoring/backend.h"

namespace glyphd {

enum class BackendChoice { kAuto, kOpenCl, kHost, kReference };

struct SupervisorOptions {
  BackendChoice backend = BackendChoice::kAuto;
  std::string device;                 // Part of a device's name; empty for a GPU if there is one, else the first
  std::filesystem::path tuning_file;  // Where `glyphd tune` keeps its winners; may be empty or absent
  double check_share = 0.001;         // Of the device's results, the share that is scored again on the host
  std::chrono::milliseconds launch_timeout{30000};
};

struct DeviceStatus {
  std::string backend;     // "opencl", "host" or "reference"
  std::string device;      // Empty without one
  bool started = false;    // The start-up check and measurements are over
  bool set_aside = false;  // The device gave a wrong answer or an error, and has not yet passed its self-test
  bool hung = false;       // A launch is overdue
  std::uint64_t mismatches = 0;
  std::uint64_t errors = 0;
  std::uint64_t hangs = 0;
};

// The work that one request takes, counted in pairs of a request and a candidate in a sieved scan. `shortlists` is
// empty where there are none. Without `best_only`, every match is kept and the sieve helps less.
std::uint64_t PairsPerRequest(std::size_t candidates, std::span<const Shortlists::Range> shortlists, std::uint32_t k,
                              bool best_only);

// It never throws Error (kDevice): what the device fails at is done again on the host. Ready is false only where a
// scan would wait for a kernel build, which is with kOpenCl.
class Supervisor : public Backend {
 public:
  // Quick: kernels are built in the background while the host serves. Throws Error if the options name a backend or
  // device that is not there; with kAuto and no OpenCL driver it warns and uses the host. It sets environment
  // variables for PoCL, so call it before starting threads that read the environment.
  static std::unique_ptr<Supervisor> Start(const SupervisorOptions& options);

  [[nodiscard]] virtual DeviceStatus Status() const = 0;
  // Starts building the kernels for a model, if they are not there, and returns at once.
  virtual void Expect(const Model& model) = 0;

  // What scores on the calling thread. Null with kOpenCl, which launches always.
  [[nodiscard]] virtual Backend* Host() = 0;
  // Up to this many pairs, the host is done sooner than a launch would be.
  [[nodiscard]] virtual std::uint64_t BreakEven() const = 0;
  // Whether a large scan with this model would go to the device now.
  [[nodiscard]] virtual bool OnDevice(const Model& model) const = 0;
  // The time per pair that was measured at start-up.
  [[nodiscard]] virtual std::chrono::duration<double, std::nano> PairTime(bool on_device) const = 0;
};

}  // namespace glyphd
