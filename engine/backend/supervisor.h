// The backend that the daemon scores with. It sends each scan to the device or to the host, and distrusts the device.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "engine/backend/backend.h"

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

class Supervisor : public Backend {
 public:
  // Quick: kernels are built in the background while the host serves. Throws Error if the options name a backend or
  // device that is not there; with kAuto and no OpenCL driver it warns and uses the host.
  static std::unique_ptr<Supervisor> Start(const SupervisorOptions& options);

  [[nodiscard]] virtual DeviceStatus Status() const = 0;
};

}  // namespace glyphd
