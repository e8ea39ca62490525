// An OpenCL device, and the plumbing that every kernel needs.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <chrono>
#include <string>
#include <vector>

#include "engine/opencl/opencl.h"
#include "glyphd/error.h"

namespace glyphd {

// Empty where no driver is installed.
std::vector<cl::Device> AllDevices();
DeviceInfo InfoOf(const cl::Device& device);

// Copies share one context.
struct Device {
  // The first device with `name` in its name; for an empty one, the first GPU or else the first device.
  static Device Open(const std::string& name);
  // The same without a context, which takes a GPU a good part of a second: only for asking about the device.
  static Device Find(const std::string& name);

  // Throws Error (kDevice) with the build log.
  [[nodiscard]] cl::Program Build(const std::string& source, const std::string& options) const;
  // A read-only copy of `bytes` bytes, of which there may be none.
  [[nodiscard]] cl::Buffer Upload(const void* data, std::size_t bytes) const;
  template <typename T>
  [[nodiscard]] cl::Buffer Upload(const std::vector<T>& values) const {
    return Upload(values.data(), values.size() * sizeof(T));
  }

  cl::Device handle;
  cl::Context context;
  DeviceInfo info;
  bool own_processor;  // It is PoCL on the processor that runs this program
};

// Whether `event`, whose queue has been flushed, finished within `timeout`. It sleeps meanwhile.
bool FinishesWithin(cl::Event& event, std::chrono::milliseconds timeout);

// Runs `action`, and turns OpenCL's errors into ours.
template <typename Action>
auto WithDeviceErrors(Action action) {
  try {
    return action();
  } catch (const cl::Error& error) {
    throw Error(ErrorKind::kDevice,
                std::string(error.what()) + " failed with OpenCL error " + std::to_string(error.err()));
  }
}

}  // namespace glyphd
