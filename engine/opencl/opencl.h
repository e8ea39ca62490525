// Scoring by OpenCL launches.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/scoring/backend.h"

namespace glyphd {

struct DeviceInfo {
  std::string name;
  std::string platform;
  std::string driver;
  bool gpu = false;
  std::uint32_t compute_units = 0;
  std::uint64_t memory_bytes = 0;
};

// GPUs first; empty where no driver is installed. A platform that fails is logged and skipped.
std::vector<DeviceInfo> ListDevices();
// The first of them with `name` in its name. Throws Error (kDevice) that lists them, or names the package to install.
DeviceInfo ChooseDevice(const std::string& name);

// Tunables by name, such as "requests_per_item". One that is left out has its default.
using Tuning = std::map<std::string, std::uint32_t>;
// The values worth trying for each tunable, its default first.
using TuningSpace = std::map<std::string, std::vector<std::uint32_t>>;

struct OpenClOptions {
  std::string device;                     // Part of a name; empty for a GPU if there is one, else the first device
  std::string variant;                    // Empty to pick by device and model
  std::map<std::string, Tuning> tunings;  // By variant
  std::chrono::milliseconds launch_timeout{30000};  // Past it a scan throws, and so does each until the launch ends
  bool sieve = true;                                // Off: look at every candidate
};

// Throws Error (kDevice) where there is no such device. Besides that kind, the backend's members throw Error (kLimit)
// for a segment or a scan that does not fit the device's memory, and std::bad_alloc: neither is the device's fault.
std::unique_ptr<Backend> MakeOpenClBackend(const OpenClOptions& options);

// The variants that the device can run for this model, fastest first. The slow ones, which emulate their
// instructions or are meant for another kind of device, are there to be tested.
std::vector<std::string> VariantsFor(const std::string& device, const Model& model, bool slow_ones_too = false);

// Throws Error (kInvalid) for an unknown name.
TuningSpace TuningSpaceOf(const std::string& variant);

// Changes whenever the text of a kernel does.
std::string KernelSourceDigest();

}  // namespace glyphd
