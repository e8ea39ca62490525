#include "engine/opencl/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <memory>

namespace glyphd {

std::vector<cl::Device> AllDevices() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return {};
  }
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    WithDeviceErrors([&] { platform.getDevices(CL_DEVICE_TYPE_ALL, &devices); });
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

DeviceInfo InfoOf(const cl::Device& device) {
  return WithDeviceErrors([&] {
    return DeviceInfo{.name = device.getInfo<CL_DEVICE_NAME>(),
                      .platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
                      .driver = device.getInfo<CL_DRIVER_VERSION>(),
                      .gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0,
                      .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                      .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()};
  });
}

Device Device::Open(const std::string& name) {
  Device device = Find(name);
  device.context = WithDeviceErrors([&] { return cl::Context(device.handle); });
  return device;
}

Device Device::Find(const std::string& name) {
  std::vector<cl::Device> devices = AllDevices();
  if (devices.empty()) {
    throw Error(ErrorKind::kDevice, "no OpenCL device: install the package pocl-opencl-icd, or your GPU's driver");
  }
  if (name.empty()) std::ranges::stable_partition(devices, [](const cl::Device& each) { return InfoOf(each).gpu; });
  std::vector<std::string> names;
  for (const cl::Device& device : devices) {
    const DeviceInfo info = InfoOf(device);
    if (info.name.find(name) != std::string::npos) {
      return WithDeviceErrors([&] {
        const bool processor = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
        return Device{device, cl::Context(), info,
                      processor && info.platform == "Portable Computing Language" &&
                          (info.name.starts_with("pthread") || info.name.starts_with("cpu"))};
      });
    }
    names.push_back(info.name);
  }
  throw Error(ErrorKind::kDevice,
              fmt::format("no OpenCL device has '{}' in its name; the devices are: {}", name, fmt::join(names, ", ")));
}

cl::Program Device::Build(const std::string& source, const std::string& options) const {
  return WithDeviceErrors([&] {
    cl::Program program(context, source);
    try {
      program.build(handle, ("-cl-std=CL1.2 -w " + options).c_str());
    } catch (const cl::BuildError& error) {
      throw Error(ErrorKind::kDevice, fmt::format("the kernel did not build (OpenCL error {}): {}", error.err(),
                                                  program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(handle)));
    }
    return program;
  });
}

cl::Buffer Device::Upload(const void* data, std::size_t bytes) const {
  if (bytes == 0) return {context, CL_MEM_READ_ONLY, 1};
  return {context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes, const_cast<void*>(data)};
}

bool FinishesWithin(cl::Event& event, std::chrono::milliseconds timeout) {
  // The callback owns the promise, since it may come long after this has given up.
  auto promise = std::make_unique<std::promise<void>>();
  const std::future<void> finished = promise->get_future();
  const auto notify = [](cl_event /*event*/, cl_int /*status*/, void* data) {
    const std::unique_ptr<std::promise<void>> owned(static_cast<std::promise<void>*>(data));
    owned->set_value();
  };
  event.setCallback(CL_COMPLETE, notify, promise.get());
  std::ignore = promise.release();
  if (finished.wait_for(timeout) == std::future_status::timeout) return false;
  if (const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); status < 0) {
    throw cl::Error(status, "a launch");
  }
  return true;
}

}  // namespace glyphd
